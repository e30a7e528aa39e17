#include "io/store/segments.h"
#include "engine/storage/concurrent_reads.h"

namespace ndc::io {
namespace {

class SegmentedSource final : public FlatSource {
 public:
  SegmentedSource(FileExtent extent, Index length, std::function<Index(Index)> offset_of)
      : FlatSource(extent.type, extent.order()),
        extent_(std::move(extent)),
        length_(length),
        offset_of_(std::move(offset_of)) {}

  void read(const Region& region, std::byte* out) const override {
    FlatSource::read(region, out);
    extent_.file->require_unchanged();
  }

  std::string describe() const override { return extent_.name; }

 private:
  static constexpr Index longest_span = 64 * kibibyte;

  bool is_remote() const override { return extent_.file->is_remote(); }

  void read_run(Index first, Index count, std::byte* out) const override {
    if (!is_remote()) return read_segments(first, count, out);
    const Index start = first / length_;
    read_concurrently(
        ceil_div(first + count, length_) - start, longest_span, [&](Index done, Index some) {
          const Index from = std::max(first, (start + done) * length_);
          read_segments(from, std::min(first + count, (start + done + some) * length_) - from,
                        out + (from - first) * itemsize(type().dtype));
        });
  }

  void read_segments(Index first, Index count, std::byte* out) const {
    const Index size = itemsize(type().dtype);
    const auto place_of = [&](Index element) {
      return offset_of_(element / length_) + element % length_ * size;
    };
    // Short segments that lie close together are taken from one read.
    ScratchFrame frame;
    std::span<std::byte> window;
    Index window_start = 0;
    std::byte* const room = length_ * size < 4 * kibibyte ? frame.take(longest_span) : nullptr;
    std::byte* next = out;
    for (Index element = first; element < first + count;) {
      const Index some = std::min(first + count - element, length_ - element % length_);
      const Index place = place_of(element);
      const std::span part(std::exchange(next, next + some * size), some * size);
      element += some;
      if (place < window_start || place + std::ssize(part) > window_start + std::ssize(window)) {
        const Index span = std::min(place_of(first + count - 1) + size - place, longest_span);
        if (room == nullptr || element == first + count || span < std::ssize(part) ||
            place_of(element) - place > 4 * kibibyte) {
          extent_.file->read_at(place, part);
          continue;
        }
        window = std::span(room, span);
        extent_.file->read_at(window_start = place, window);
      }
      std::copy_n(window.begin() + (place - window_start), part.size(), part.begin());
    }
    FileDType{type().dtype, extent_.big_endian}.decode(out, count);
  }

  FileExtent extent_;
  Index length_;
  std::function<Index(Index)> offset_of_;
};

}  // namespace

SourcePtr segmented_source(FileExtent extent, Index length, std::function<Index(Index)> offset_of) {
  return std::make_shared<SegmentedSource>(std::move(extent), length, std::move(offset_of));
}

}  // namespace ndc::io
