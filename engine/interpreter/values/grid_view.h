#pragma once

#include "engine/graph/node.h"
#include "engine/storage/groups/pixel_grid.h"

namespace ndc::interpreter {

/// How `to` views `from`. Nothing unless it is a slice, a transpose or a broadcast of that.
std::optional<GridView> grid_view_between(const graph::NodePtr& from, const graph::NodePtr& to);

/// How a stack of such arrays along a new first axis views each. Nothing for another join.
std::optional<GridView> grid_view_of_stack(const graph::NodePtr& part, const graph::NodePtr& whole);

/// `second` is a view of the array that `first` makes.
GridView composed(GridView first, const GridView& second);

}  // namespace ndc::interpreter
