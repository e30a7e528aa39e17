#include <algorithm>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/warnings.h"
#include "engine/storage/stored_array.h"
#include "io/codecs/records.h"
#include "io/formats/npy/npy.h"

namespace ndc::io {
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

SourcePtr read_elements(const File& pipe, const FileExtent& extent, const IoScheduler& scheduler) {
  constexpr Index step = 64 * kibibyte;
  const ArrayType& type = extent.type;
  const Index size = itemsize(type.dtype);
  const auto elements =
      std::make_shared<StoredArray>(ArrayType{type.dtype, {type.size()}}, pipe.name());
  const Buffer buffer(std::min(step, type.size()) * size);
  for (Index first = 0; first < type.size(); first += step) {
    const Index count = std::min(step, type.size() - first);
    const Index got = pipe.read_next(std::span(buffer.data(), count * size));
    if (got < count * size) throw truncated_array(extent, first * size + got);
    if (first == 0) scheduler.allocate(*elements);
    FileDType{type.dtype, extent.big_endian}.decode(buffer.data(), count);
    elements->write({{first, count}}, buffer.data());
  }
  return std::make_shared<PipedSource>(extent, elements);
}

}  // namespace

SourcePtr read_npy_stream(const File& pipe, std::string& consumed, const IoScheduler& scheduler) {
  const auto next = [&](Index count) {
    std::string bytes(count, '\0');
    bytes.resize(pipe.read_next(std::as_writable_bytes(std::span(bytes))));
    consumed += bytes;
    return bytes;
  };
  if (next(std::ssize(npy_signature)) != npy_signature) return nullptr;
  const NpyHeader header = NpyHeader::read(next, pipe.name());
  if (!header.element.is_plain()) return nullptr;
  SourcePtr array = read_elements(pipe, header.extent(nullptr, 0, pipe.name()), scheduler);
  if (const std::string more = next(std::ssize(npy_signature)); !more.empty())
    warn(more_after_array(pipe.name(), more == npy_signature));
  return array;
}

void write_npy_stream(const Item& item, const EmitBytes& emit) {
  const Element element = item.numbers ? Element::number(item.numbers->type.dtype)
                                       : packed_element(*item.records, Element::Kind::utf32);
  std::string header = npy_header(element, item.shape());
  // The header waits for the first elements, so that an early failure leaves the stream empty.
  const EmitBytes after_header = [&](std::string_view bytes) {
    if (!header.empty()) emit(std::exchange(header, {}));
    emit(bytes);
  };
  if (item.numbers) {
    emit_numbers(*item.numbers, after_header);
  } else {
    pack_rows(*item.records, element, [&](const PackedRows& rows) {
      after_header({reinterpret_cast<const char*>(rows.records),
                    static_cast<std::size_t>(rows.count * element.size)});
    });
  }
  after_header({});
}

}  // namespace ndc::io
