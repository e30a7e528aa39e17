#pragma once

#include "engine/graph/node.h"
#include "engine/storage/scratch.h"

namespace ndc::graph {

/// Each run of `length` elements along `axis`, which gets shorter, along a new last axis. At least
/// one must fit.
NodePtr sliding_windows(const NodePtr& array, int axis, Index length);

/// Folds each `length` of the `count` elements in `data` that lie `stride` elements apart, into the
/// place of the first. It folds runs of 2, 4, 8 .. elements, each from two of half the length, and
/// makes a window of those that the bits of `length` choose. It overwrites `data`.
const std::byte* fold_windows(const op::Map& combine, DType dtype, std::byte* data, Index count,
                              Index stride, Index length, ScratchFrame& frame);

/// For a sum or a fold over such windows, the same in a number of steps that follows the logarithm
/// of their length. Sums are then pairwise. Null for any other reduction.
NodePtr as_sliding_reduction(const Node& reduction);

}  // namespace ndc::graph
