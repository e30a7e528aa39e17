#pragma once

#include <compare>
#include <vector>

#include "engine/storage/source.h"

namespace ndc::graph {

/// The position on one axis of an operand: `start + step * i`, where `i` runs along `axis` of the
/// loop that reads it.
struct AxisMap {
  static constexpr int fixed = -1;

  Index start = 0;
  Index step = 0;
  int axis = fixed;

  /// An axis of length 1 is always fixed, so that equal views have equal maps.
  static AxisMap along(int axis, Index length, Index start = 0, Index step = 1) {
    return length > 1 ? AxisMap{start, step, axis} : AxisMap{start};
  }

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the generated comparison.
  auto operator<=>(const AxisMap&) const = default;
};

/// An entry for each axis of an operand; no loop axis appears twice. Slices, transposes and
/// broadcasts all are such maps, and compose into one.
using IndexMap = std::vector<AxisMap>;

/// Reads `operand` from a loop of `ndim` axes, lined up at the last. With its own `ndim`, this is
/// the identity.
IndexMap broadcast_map(const Shape& operand, int ndim);

/// Reads `inner`'s operand from `outer`'s loop, where `outer` reads `inner`'s loop.
IndexMap compose(const IndexMap& inner, const IndexMap& outer);

/// `loop` with length 1 on the axes along which the map stands still.
Shape varying_shape(const IndexMap& map, const Shape& loop);

/// Whether the axes that move come in the loop's order, so that nothing is transposed.
bool keeps_axis_order(const IndexMap& map);

/// What a region of the loop reads from the operand.
Region operand_region(const IndexMap& map, const Region& region);

/// Turns the box of operand_region() into one with the axes of `region`.
ConstBox loop_box(const IndexMap& map, const Region& region, const ConstBox& operand);

/// The operand's layout, along the `ndim` axes of the loop.
Layout loop_layout(const IndexMap& map, int ndim, const Layout& operand);

}  // namespace ndc::graph
