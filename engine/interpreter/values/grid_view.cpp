#include "engine/interpreter/values/grid_view.h"

#include <algorithm>

namespace ndc::interpreter {
namespace {

/// Views of views are merged, so each is one map from an array that is no view.
std::pair<NodePtr, IndexMap> as_view(const NodePtr& array) {
  const auto* part = array->as<op::View>();
  return part != nullptr ? std::pair(array->operands()[0], part->map)
                         : std::pair(array, broadcast_map(array->shape(), array->ndim()));
}

}  // namespace

std::optional<GridView> grid_view_between(const NodePtr& from, const NodePtr& to) {
  if (to->ndim() == 0) return std::nullopt;
  const auto [base, before] = as_view(from);
  const auto [own_base, after] = as_view(to);
  if (base != own_base) return std::nullopt;
  GridView view{std::vector<GridView::AxisSlice>(from->ndim()), to->shape()};
  for (std::size_t axis = 0; axis < before.size(); ++axis) {
    const AxisMap& old = before[axis];
    if (old.axis == AxisMap::fixed || old.step == 0) continue;
    GridView::AxisSlice& slice = view.slices[old.axis];
    slice.start = (after[axis].start - old.start) / old.step;
    if (after[axis].axis != AxisMap::fixed)
      slice = {slice.start, after[axis].step / old.step, after[axis].axis};
  }
  return view;
}

std::optional<GridView> grid_view_of_stack(const NodePtr& part, const NodePtr& whole) {
  const auto* join = whole->as<op::Concatenate>();
  if (whole->ndim() == 0 ||
      !std::ranges::equal(std::span(whole->shape()).subspan(1), part->shape()) ||
      (join != nullptr && join->axis != 0))
    return std::nullopt;
  GridView view{{}, whole->shape()};
  for (int axis = 1; axis < whole->ndim(); ++axis) view.slices.push_back({0, 1, axis});
  return view;
}

GridView composed(GridView first, const GridView& second) {
  for (GridView::AxisSlice& slice : first.slices) {
    if (!slice.axis) continue;
    const GridView::AxisSlice& next = second.slices[*slice.axis];
    slice = {slice.start + slice.step * next.start, slice.step * next.step, next.axis};
  }
  first.shape = second.shape;
  return first;
}

}  // namespace ndc::interpreter
