#include "engine/storage/source.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "engine/storage/box_copy.h"

namespace ndc {
namespace {

class CheckedSource final : public ForwardingSource {
 public:
  CheckedSource(SourcePtr inner, std::function<void()> check)
      : ForwardingSource(std::move(inner)), check_(std::move(check)) {}

  void read(const Region& region, std::byte* out) const override {
    check_once();
    ForwardingSource::read(region, out);
  }
  const std::byte* resident() const override { return nullptr; }
  std::optional<ConstBox> try_view(const Region& region) const override {
    check_once();
    return ForwardingSource::try_view(region);
  }

  const std::byte* try_view_run(Index first, Index count) const override {
    check_once();
    return ForwardingSource::try_view_run(first, count);
  }

 private:
  void check_once() const {
    const std::lock_guard lock(mutex_);
    if (check_) check_();
    check_ = nullptr;
  }

  mutable std::mutex mutex_;
  mutable std::function<void()> check_;
};

}  // namespace

Layout Layout::dense(const ArrayType& type, Axes order) {
  // Below about a page, a system call costs more than the bytes that it moves.
  constexpr Index shortest_run_bytes = 4096;
  Layout layout{std::move(order), Shape(type.ndim(), 1), Shape(type.ndim(), 1)};
  Index wanted = shortest_run_bytes / itemsize(type.dtype);
  for (auto axis = layout.order.rbegin(); axis != layout.order.rend(); ++axis) {
    layout.grain[*axis] = std::clamp<Index>(type.shape[*axis], 1, wanted);
    wanted = ceil_div(wanted, layout.grain[*axis]);
  }
  return layout;
}

Layout Layout::chunked(const Shape& shape, Shape chunk) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    chunk[axis] = std::clamp<Index>(shape[axis], 1, chunk[axis]);
  }
  return {c_order(static_cast<int>(shape.size())), Shape(shape.size(), 1), std::move(chunk)};
}

void Layout::accommodate(const Layout& other) {
  if (!is_chunked()) chunk = other.chunk;
  for (std::size_t axis = 0; axis < grain.size(); ++axis) {
    grain[axis] = std::max(grain[axis], other.grain[axis]);
    if (other.chunk[axis] > chunk[axis]) grain[axis] = std::max(grain[axis], other.chunk[axis]);
  }
}

void ReadCost::alternate_with(const ReadCost& other) {
  per_element = std::max(per_element, other.per_element);
  fixed = std::max(fixed, other.fixed);
  cached += other.cached;
}

Source::Source(ArrayType type, Layout layout, ReadCost cost)
    : type_(std::move(type)), layout_(std::move(layout)), cost_(cost) {}

void Source::read_strided(const Region& region, const Box& out) const {
  ScratchFrame frame;
  copy_box(shape_of(region), itemsize(type().dtype), out, view_region(*this, region, frame));
}

SourcePtr function_source(const ArrayType& type, Layout layout, ReadCost cost,
                          std::string description,
                          std::function<void(const Region&, std::byte*)> read) {
  struct FunctionSource final : Source {
    using Source::Source;
    std::string description;
    std::function<void(const Region&, std::byte*)> reader;

    void read(const Region& region, std::byte* out) const override { reader(region, out); }
    std::string describe() const override { return description; }
  };
  auto source = std::make_shared<FunctionSource>(type, std::move(layout), cost);
  source->description = std::move(description);
  source->reader = std::move(read);
  return source;
}

SourcePtr with_address(const SourcePtr& source, std::string address) {
  struct AddressedSource final : ForwardingSource {
    using ForwardingSource::ForwardingSource;
    std::string own;

    std::string describe() const override { return own; }
  };
  if (source->describe() == address) return source;
  auto addressed = std::make_shared<AddressedSource>(source);
  addressed->own = std::move(address);
  return addressed;
}

SourcePtr checked_on_first_read(const SourcePtr& source, std::function<void()> check) {
  return std::make_shared<CheckedSource>(source, std::move(check));
}

ConstBox view_region(const Source& source, const Region& region, ScratchFrame& frame) {
  const Index size = itemsize(source.type().dtype);
  if (const std::byte* all = source.resident()) {
    return ConstBox{all, dense_strides(source.type().shape, source.layout().order, size)}.select(
        region);
  }
  const Shape shape = shape_of(region);
  std::byte* data = frame.take(element_count(shape) * size);
  source.read(region, data);
  return {data, dense_strides(shape, source.layout().order, size)};
}

std::optional<ConstBox> view_in_place(const Source& source, const Region& region) {
  ScratchFrame unused;
  return source.resident() != nullptr ? view_region(source, region, unused)
                                      : source.try_view(region);
}

void read_into(const Source& source, const Region& region, const Box& out) {
  const Index size = itemsize(source.type().dtype);
  const Shape shape = shape_of(region);
  if (same_strides(shape, out.strides, dense_strides(shape, source.layout().order, size))) {
    source.read(region, out.data);
  } else {
    source.read_strided(region, out);
  }
}

}  // namespace ndc
