#pragma once

#include "engine/algorithms/gather/gather.h"
#include "engine/interpreter/calls/builtin.h"

namespace ndc::library {

// Arguments that are positions, checked and made as Indices needs them.

/// Out of range, they are an error for the mode "raise", and otherwise "wrap" or "clip".
NodePtr positions_within(const NodePtr& positions, int axis, Index length, std::string_view mode);

/// The same for an argument, by the argument `mode`.
NodePtr positions_argument(const Arguments& given, std::string_view parameter, int axis,
                           Index length);

/// The argument `indices` of `take_along_axis` or `put_along_axis`.
Indices picks_argument(const Arguments& given, const NodePtr& array, int axis);

}  // namespace ndc::library
