#include "engine/storage/chunks/chunked_source.h"

#include <algorithm>

#include "engine/base/profile.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/chunks/chunk_cache.h"
#include "engine/storage/chunks/chunk_parts.h"
#include "engine/storage/concurrent_reads.h"

namespace ndc {

ChunkedSource::ChunkedSource(const ArrayType& type, const Shape& chunk, Index decoding_bytes)
    : Source(type, Layout::chunked(type.shape, chunk),
             {.fixed = decoding_bytes, .cached = ArrayType{type.dtype, chunk}.nbytes()}),
      chunk_(chunk),
      cache_number_(ChunkCache::number_for_array()) {}

void ChunkedSource::read(const Region& region, std::byte* out) const {
  const Box whole{out, c_strides(shape_of(region), itemsize(type().dtype))};
  // In this way threads that need the same chunks divide the decoding, and do not wait at each.
  std::vector<ChunkPart> postponed;
  const bool is_concurrent = is_remote();
  for_each_chunk_part(region, chunk_, [&](const ChunkPart& part) {
    if (is_concurrent ||
        !copy_from_chunk(part.origin, part.in_chunk, whole.select(part.in_region), false))
      postponed.push_back(part);
  });
  const auto copy_postponed = [&](Index first, Index count) {
    for (const ChunkPart& part : std::span(postponed).subspan(first, count))
      copy_from_chunk(part.origin, part.in_chunk, whole.select(part.in_region), true);
  };
  is_concurrent
      ? read_concurrently(std::ssize(postponed), cost().fixed + cost().cached, copy_postponed)
      : copy_postponed(0, std::ssize(postponed));
}

bool ChunkedSource::copy_from_chunk(const Shape& origin, const Region& part, const Box& out,
                                    bool waits) const {
  const Index size = itemsize(type().dtype);
  const Shape shape = shape_of(part);
  const Strides strides = c_strides(chunk_, size);
  Index number = 0;
  bool takes_all = true;
  for (std::size_t axis = 0; axis < part.size(); ++axis) {
    const Index length = type().shape[axis];
    number = number * ceil_div(length, chunk_[axis]) + origin[axis] / chunk_[axis];
    takes_all = takes_all && shape[axis] == std::min(chunk_[axis], length - origin[axis]);
  }
  const auto copy_part = [&](const std::byte* chunk) {
    copy_box(shape, size, out, ConstBox{chunk, strides}.select(part));
  };

  const auto decode = [&](std::byte* chunk) {
    count_event(Event::chunk_decoded);
    decode_chunk(origin, chunk);
  };
  ChunkCache& cache = ChunkCache::shared();
  const ChunkCache::Key key{cache_number_, number};
  if (!takes_all || cache.should_cache_whole(key, chunk_bytes())) {
    const auto chunk = cache.fetch({key, chunk_bytes(), takes_all, waits}, decode);
    if (!chunk) return false;
    copy_part(chunk.get());
  } else if (shape == chunk_ && same_strides(shape, strides, out.strides)) {
    decode(out.data);
  } else {
    ScratchFrame frame;
    std::byte* chunk = frame.take(chunk_bytes());
    decode(chunk);
    copy_part(chunk);
  }
  return true;
}

}  // namespace ndc
