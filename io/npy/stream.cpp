#include <algorithm>
#include <utility>

#include "engine/core/error.h"
#include "engine/core/stored_array.h"
#include "io/npy/header.h"
#include "io/npy/npy.h"

namespace ndc {
namespace {

/// An array whose elements, in storage order, are those of a 1-D one.
class PipedSource final : public FlatSource {
 public:
  PipedSource(const FileExtent& header, SourcePtr elements)
      : FlatSource(header.type, header.order()), elements_(std::move(elements)) {}

  const std::byte* resident() const override { return elements_->resident(); }
  std::string describe() const override { return elements_->describe(); }

 private:
  void read_run(Index first, Index count, std::byte* out) const override {
    elements_->read({{first, count}}, out);
  }

  SourcePtr elements_;
};

class StreamSink final : public Sink {
 public:
  StreamSink(const ArrayType& type, const std::function<void(std::string_view)>& emit)
      : header_(npy_header(type)), itemsize_(itemsize(type.dtype)), emit_(emit) {}

  /// The header waits for the first elements, so that an early failure leaves the stream empty.
  void emit_header() {
    if (!header_.empty()) emit_(std::exchange(header_, {}));
  }

  void write(const Region& region, const std::byte* data) override {
    emit_header();
    const std::size_t bytes = element_count(shape_of(region)) * itemsize_;
    emit_({reinterpret_cast<const char*>(data), bytes});
  }

  bool is_sequential() const override { return true; }

 private:
  std::string header_;
  Index itemsize_;
  const std::function<void(std::string_view)>& emit_;
};

}  // namespace

SourcePtr read_npy_stream(const File& pipe) {
  constexpr Index step = 64 * kibibyte;
  const FileExtent header = read_npy_header(pipe);
  const ArrayType& type = header.type;
  const Index size = itemsize(type.dtype);
  const auto elements =
      std::make_shared<StoredArray>(ArrayType{type.dtype, {type.size()}}, pipe.name());
  const Buffer buffer(std::min(step, type.size()) * size);
  for (Index first = 0; first < type.size(); first += step) {
    const Index count = std::min(step, type.size() - first);
    const Index got = pipe.read_next(std::span(buffer.data(), count * size));
    if (got < count * size) throw truncated_array(header, first * size + got);
    if (first == 0) elements->allocate();
    Encoding{type.dtype, header.big_endian}.decode(buffer.data(), count);
    elements->write({{first, count}}, buffer.data());
  }
  return std::make_shared<PipedSource>(header, elements);
}

void write_npy_stream(const ArrayType& type, const Fill& fill,
                      const std::function<void(std::string_view)>& emit) {
  StreamSink sink(type, emit);
  fill(sink);
  sink.emit_header();
}

}  // namespace ndc
