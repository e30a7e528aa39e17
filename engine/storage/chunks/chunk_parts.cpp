#include "engine/storage/chunks/chunk_parts.h"

#include <algorithm>

#include "engine/base/interrupt.h"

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

}  // namespace

void for_each_chunk_part(const Region& region, const Shape& chunk,
                         const std::function<void(const ChunkPart&)>& visit) {
  std::vector<std::vector<Piece>> pieces;
  Shape piece_counts;
  for (std::size_t axis = 0; axis < region.size(); ++axis) {
    pieces.push_back(split_at_chunks(region[axis], chunk[axis]));
    piece_counts.push_back(std::ssize(pieces.back()));
  }
  Shape position(region.size());
  ChunkPart part{Shape(region.size()), Region(region.size()), Region(region.size())};
  do {
    throw_if_interrupted();
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
      const Piece& piece = pieces[axis][position[axis]];
      part.origin[axis] = piece.chunk_start;
      part.in_chunk[axis] = piece.in_chunk;
      part.in_region[axis] = piece.in_interval;
    }
    visit(part);
  } while (advance(position, piece_counts));
}

Shape chunk_extent(const Shape& shape, const Shape& chunk, const Shape& origin) {
  Shape extent(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    extent[axis] = std::min(chunk[axis], shape[axis] - origin[axis]);
  }
  return extent;
}

}  // namespace ndc
