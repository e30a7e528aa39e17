#include "engine/core/chunked_source.h"

#include <algorithm>

#include "engine/core/box_copy.h"
#include "engine/core/chunk_cache.h"
#include "engine/core/interrupt.h"

namespace ndc {
namespace {

/// The part of an interval that falls into one chunk.
struct Piece {
  Index chunk_start;
  Interval in_chunk;
  Interval in_interval;
};

std::vector<Piece> split_at_chunks(const Interval& interval, Index chunk) {
  std::vector<Piece> pieces;
  for (Index done = 0; done < interval.count;) {
    const Index position = interval.start + done * interval.step;
    const Index offset = position % chunk;
    const Index count = std::min(interval.count - done, ceil_div(chunk - offset, interval.step));
    pieces.push_back({position - offset, {offset, count, interval.step}, {done, count}});
    done += count;
  }
  return pieces;
}

Layout chunked_layout(const ArrayType& type, Shape chunk) {
  for (int axis = 0; axis < type.ndim(); ++axis) {
    chunk[axis] = std::clamp<Index>(type.shape[axis], 1, chunk[axis]);
  }
  return {c_order(type.ndim()), Shape(type.ndim(), 1), chunk};
}

}  // namespace

ChunkedSource::ChunkedSource(const ArrayType& type, const Shape& chunk, Index decoding_bytes)
    : Source(type, chunked_layout(type, chunk),
             {.fixed = decoding_bytes, .cached = ArrayType{type.dtype, chunk}.nbytes()}),
      chunk_(chunk) {}

void ChunkedSource::read(const Region& region, std::byte* out) const {
  std::vector<std::vector<Piece>> pieces;
  Shape piece_counts;
  for (std::size_t axis = 0; axis < region.size(); ++axis) {
    pieces.push_back(split_at_chunks(region[axis], chunk_[axis]));
    piece_counts.push_back(std::ssize(pieces.back()));
  }
  const Box whole{out, c_strides(shape_of(region), itemsize(type().dtype))};
  Shape position(region.size());
  Shape origin(region.size());
  Region in_chunk(region.size());
  Region in_region(region.size());
  do {
    throw_if_interrupted();
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
      const Piece& piece = pieces[axis][position[axis]];
      origin[axis] = piece.chunk_start;
      in_chunk[axis] = piece.in_chunk;
      in_region[axis] = piece.in_interval;
    }
    copy_from_chunk(origin, in_chunk, whole.select(in_region));
  } while (advance(position, piece_counts));
}

void ChunkedSource::copy_from_chunk(const Shape& origin, const Region& part, const Box& out) const {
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

  // No other tile wants a chunk that this one takes all of, so it need not displace cached ones.
  ChunkCache& cache = ChunkCache::shared();
  if (!takes_all || cache.holds({this, number})) {
    const auto decode = [&](std::byte* chunk) { decode_chunk(origin, chunk); };
    copy_part(cache.fetch({this, number}, chunk_bytes(), decode).get());
  } else if (shape == chunk_ && same_strides(shape, strides, out.strides)) {
    decode_chunk(origin, out.data);
  } else {
    ScratchFrame frame;
    std::byte* chunk = frame.take(chunk_bytes());
    decode_chunk(origin, chunk);
    copy_part(chunk);
  }
}

}  // namespace ndc
