#pragma once

#include <cstddef>

#include "engine/types/shape.h"

// Sorting rows of keys that are in memory, on the calling thread. A call cannot be cancelled, so it
// should have no more than a few million keys.

namespace ndc::algorithms {

struct KeyRows {
  DType dtype;
  std::byte* data;
  Index count;
  Index length;
};

void sort_rows(const KeyRows& rows);

/// The positions that sort each row. Equal keys keep their order.
void order_rows(const KeyRows& rows, Index* out);

/// The first `wanted` of those positions for each row.
void order_smallest(const KeyRows& rows, Index wanted, Index* out);

}  // namespace ndc::algorithms
