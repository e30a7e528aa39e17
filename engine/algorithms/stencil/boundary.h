#pragma once

#include "engine/storage/source.h"

namespace ndc::algorithms {

/// How an axis `a b c` goes on past its end: `c b`, with a given value, `c c`, `b a` or `a b`.
enum class Boundary : std::uint8_t { reflect, constant, nearest, mirror, wrap };

/// Reads a region that may reach past the source's edges, along axes on which its step is 1. `fill`
/// is the element for Boundary::constant.
void read_extended(const Source& source, Boundary boundary, const std::byte* fill,
                   const Region& region, const Box& out);

}  // namespace ndc::algorithms
