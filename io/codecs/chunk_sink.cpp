#include "io/codecs/chunk_sink.h"

#include <cstring>

#include "engine/storage/box_copy.h"

namespace ndc::io {

ChunkSink::ChunkSink(Shape shape, ArrayType chunk, std::string fill, CodecPipeline pipeline,
                     Store store)
    : shape_(std::move(shape)),
      chunk_(std::move(chunk)),
      fill_(std::move(fill)),
      pipeline_(std::move(pipeline)),
      store_(std::move(store)) {}

void ChunkSink::serialize(Message& message) const {
  pipeline_.put_in(
      message.put_list(shape_).put(chunk_.dtype).put_list(chunk_.shape).put_text(fill_));
}

ChunkSink::ChunkSink(Message& message, Store store)
    : shape_(message.take_list<Index>()),
      chunk_{message.take<DType>(), message.take_list<Index>()},
      fill_(message.take_text()),
      pipeline_(message),
      store_(std::move(store)) {}

void ChunkSink::write(const Region& region, const std::byte* data) {
  const ConstBox whole{data, c_strides(shape_of(region), itemsize(chunk_.dtype))};
  for_each_chunk_part(region, chunk_.shape, [&](const ChunkPart& part) {
    const Shape extent = chunk_extent(shape_, chunk_.shape, part.origin);
    const ConstBox given = whole.select(part.in_region);
    if (shape_of(part.in_chunk) == extent) return encode(part.origin, extent, given);
    if (const SourcePtr complete = add_part(part, extent, given)) {
      ScratchFrame frame;
      encode(part.origin, extent, view_region(*complete, whole_region(extent), frame));
    }
  });
}

SourcePtr ChunkSink::add_part(const ChunkPart& part, const Shape& extent, const ConstBox& data) {
  const Shape shape = shape_of(part.in_chunk);
  const Index size = itemsize(chunk_.dtype);
  ScratchFrame frame;
  std::byte* dense = frame.take(element_count(shape) * size);
  copy_box(shape, size, {dense, c_strides(shape, size)}, data);

  const std::lock_guard lock(mutex_);
  Partial& partial = partial_[part.origin];
  if (!partial.elements) {
    const auto elements = std::make_shared<StoredArray>(ArrayType{chunk_.dtype, extent});
    elements->allocate();
    partial = {elements, element_count(extent)};
  }
  partial.elements->write(part.in_chunk, dense);
  partial.missing -= element_count(shape);
  return partial.missing > 0 ? nullptr : partial_.extract(part.origin).mapped().elements;
}

void ChunkSink::encode(const Shape& origin, const Shape& extent, const ConstBox& data) const {
  const Index size = itemsize(chunk_.dtype);
  const Strides strides = c_strides(chunk_.shape, size);
  ScratchFrame frame;
  const std::byte* chunk = data.data;
  if (extent != chunk_.shape || !same_strides(extent, strides, data.strides)) {
    std::byte* padded = frame.take(chunk_.nbytes());
    if (extent != chunk_.shape) {
      // The padding becomes visible if the array grows, so it must be the fill value.
      std::array<std::byte, max_itemsize> fill{};
      fill_.copy(reinterpret_cast<char*>(fill.data()), fill.size());
      copy_box(chunk_.shape, size, {padded, strides}, {fill.data(), Strides(strides.size())});
    }
    copy_box(extent, size, {padded, strides}, data);
    chunk = padded;
  }
  store_(origin, pipeline_.encode(Bytes(chunk, chunk_.nbytes()), frame));
}

Shape sensible_chunk(Shape shape, Index itemsize, const Axes& unlimited) {
  constexpr Index least_for_growing = 16 * kibibyte;
  for (Index& length : shape) length = std::max<Index>(length, 1);
  if (!unlimited.empty()) {
    const Index row_bytes = element_count(with_length(shape, unlimited[0], 1)) * itemsize;
    shape[unlimited[0]] = std::max(shape[unlimited[0]], ceil_div(least_for_growing, row_bytes));
  }
  Index room = std::max<Index>(mebibyte / itemsize, 1);
  for (auto length = shape.rbegin(); length != shape.rend(); ++length) {
    // Equal parts leave the least padding in the last.
    const Index parts = ceil_div(*length, room);
    *length = ceil_div(*length, parts);
    room = parts > 1 ? 1 : room / *length;
  }
  return shape;
}

}  // namespace ndc::io
