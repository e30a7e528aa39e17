#include "io/formats/strips.h"

#include "io/codecs/chunk_sink.h"

namespace ndc::io {

Strips write_strips(const Item::Numbers& numbers, int row_axis, const CodecPipeline& codecs,
                    const FilePtr& file, Index offset) {
  constexpr Index strip_bytes = 256 * kibibyte;
  const ArrayType& type = numbers.type;
  ArrayType strip = type;
  std::fill_n(strip.shape.begin(), row_axis + 1, 1);
  const Index row_length = strip.size();
  Strips strips{.end = offset};
  if (row_axis >= 0) {
    strips.rows = std::clamp<Index>(strip_bytes / strip.nbytes(), 1, type.shape[row_axis]);
    while (type.shape[row_axis] % strips.rows != 0) --strips.rows;
    strip.shape[row_axis] = strips.rows;
  }
  strips.places.resize(type.size() / row_length / strips.rows);
  std::mutex mutex;
  ChunkSink sink(type.shape, strip, "", codecs, [&](const Shape& origin, Bytes stored) {
    Index row = 0;
    for (int axis = 0; axis <= row_axis; ++axis) row = row * type.shape[axis] + origin[axis];
    std::unique_lock lock(mutex);
    const Index place = std::exchange(strips.end, strips.end + std::ssize(stored));
    strips.places[row / strips.rows] = {place, std::ssize(stored)};
    lock.unlock();
    file->write_at(place, stored);
  });
  numbers.fill(sink);
  return strips;
}

}  // namespace ndc::io
