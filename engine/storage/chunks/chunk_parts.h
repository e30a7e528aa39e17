#pragma once

#include <functional>

#include "engine/storage/region.h"

namespace ndc {

/// The elements that a region shares with one chunk.
struct ChunkPart {
  Shape origin;  ///< Where the chunk begins in the array.
  Region in_chunk;
  Region in_region;
};

void for_each_chunk_part(const Region& region, const Shape& chunk,
                         const std::function<void(const ChunkPart&)>& visit);

/// The shape of as much of the chunk at `origin` as lies inside the array.
Shape chunk_extent(const Shape& shape, const Shape& chunk, const Shape& origin);

}  // namespace ndc
