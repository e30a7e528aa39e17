#pragma once

#include "engine/algorithms/stencil/boundary.h"
#include "engine/graph/node.h"

// The window node: each element is a function of a box of the operand around it. A region reads its
// part of the operand with a halo, so the node streams, and fuses with what comes before and after.

namespace ndc::algorithms {

struct Window {
  Shape shape;   ///< 1 on the axes that it does not filter.
  Shape before;  ///< How many of its positions come before the one that it stands for.
  Boundary boundary = Boundary::reflect;
  double fill = 0;  ///< For Boundary::constant.
};

/// A box of results, and the elements that their windows cover. Both are dense and in C order.
struct HaloTile {
  Shape shape;
  Shape padded_shape;
  Strides strides;    ///< Of `padded`, in elements.
  std::byte* padded;  ///< It may be overwritten.
  std::byte* out;

  /// For each flat position in a window of that shape, how far from its corner the element lies.
  std::vector<Index> offsets_of(const Shape& window, std::span<const Index> positions) const;

  /// Fills `out` with elements of `size` bytes. `compute` gives those of `count` windows, whose
  /// corners follow one another from `first`. Those that span two rows are then dropped.
  void fill_by_runs(
      Index size,
      const std::function<void(Index first, Index count, std::byte* results)>& compute) const;
};

struct WindowKernel {
  std::string_view name;
  DType input;   ///< To which the operand is cast.
  DType output;  ///< From which the results are cast.
  /// No result may depend on the tile that it is in.
  std::function<void(const HaloTile&)> run;
  Index workspace = 0;  ///< The scratch bytes that it takes for each padded element.
};

/// The array in a dtype that also holds the window's fill, if it has one.
NodePtr promoted_for_fill(const NodePtr& array, const Window& window);

/// The window's fill, as a scalar in the array's dtype.
NodePtr fill_for(const NodePtr& array, const Window& window);

/// `fill` is a scalar in the array's dtype, which stands in for that of the window.
NodePtr windowed(const NodePtr& array, const Window& window, const NodePtr& fill,
                 WindowKernel kernel, DType result);

/// The array with `margins` more positions on both sides of each axis, in a dtype that holds the
/// fill.
NodePtr extended(const NodePtr& array, const Shape& margins, Boundary boundary, double fill);

}  // namespace ndc::algorithms
