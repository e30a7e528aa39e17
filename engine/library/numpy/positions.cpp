#include "engine/library/numpy/positions.h"

#include "engine/algorithms/gather/advanced_indexing.h"
#include "engine/graph/formula.h"
#include "engine/interpreter/values/convert.h"

namespace ndc::library {

NodePtr positions_within(const NodePtr& positions, int axis, Index length, std::string_view mode) {
  if (mode != "raise" && mode != "wrap" && mode != "clip")
    throw Error("the mode cannot be '{}'", mode).hint("the choices are raise, wrap, clip");
  if (mode == "raise" || length == 0 || is_inexact(positions->dtype()))
    return checked_positions(positions, axis, length);
  const NodePtr wide = cast(positions, DType::int64);
  return mode == "wrap" ? wide % length : clipped(wide, 0, length - 1);
}

NodePtr positions_argument(const Arguments& given, std::string_view parameter, int axis,
                           Index length) {
  given.choice("mode", "raise wrap clip");
  return given.get(parameter, [&](const Value& value) {
    return positions_within(to_index_array(value), axis, length, to_string(given["mode"]));
  });
}

Indices picks_argument(const Arguments& given, const NodePtr& array, int axis) {
  const NodePtr indices = given.array_of_ndim("indices", array->ndim(), array->ndim());
  return given.get("indices", [&](const Value&) {
    if (indices->dtype() == DType::boolean)
      throw Error("these indices must be integers, not bools");
    return indices_along(array->shape(), axis,
                         checked_positions(indices, axis, array->length(axis)));
  });
}

}  // namespace ndc::library
