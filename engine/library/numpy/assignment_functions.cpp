#include <algorithm>
#include <numeric>

#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/gather/scatter.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/library/numpy/positions.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

/// The values, again and again, for that many places.
NodePtr values_for(const Arguments& given, std::string_view parameter, DType dtype, Index places) {
  const NodePtr values = flattened(given.array(parameter, dtype));
  if (values->size() == 0 && places > 0) throw given.error(parameter, "there are no values to put");
  return cycled(values, places);
}

NodePtr with_flat_values(const Arguments& given, const NodePtr& positions,
                         std::string_view values) {
  const NodePtr array = given.array();
  return reshape(scatter_assigned(flattened(array), {{0}, {flattened(positions)}},
                                  values_for(given, values, array->dtype(), positions->size())),
                 array->shape());
}

NodePtr mask_for(const Arguments& given, const NodePtr& array) {
  const NodePtr mask = given.array("mask");
  if (mask->size() != array->size())
    throw given.error("mask", "a mask of shape {} does not fit an array of shape {}", mask->shape(),
                      array->shape());
  return reshape(mask, array->shape());
}

Value put_along_axis(const Arguments& given) {
  const auto [array, axis] = given.array_and_axis();
  return given.change_first(reshape(scatter_assigned(array, picks_argument(given, array, axis),
                                                     given.array("values", array->dtype())),
                                    given.array()->shape()));
}

Value putmask(const Arguments& given) {
  const NodePtr array = given.array();
  return given.change_first(where(
      mask_for(given, array),
      reshape(values_for(given, "values", array->dtype(), array->size()), array->shape()), array));
}

Value copyto(const Arguments& given) {
  const NodePtr array = given.array();
  const NodePtr values = given["src"].is<Number>()
                             ? given.array("src", common_dtype({array, given["src"]}))
                             : given.array("src");
  return given.change_first(written_into(array, fitted_to(values, array->shape()), given.casting(),
                                         mask_argument(given)));
}

Value fill_diagonal(const Arguments& given) {
  const NodePtr array = given.array_of_ndim({}, 2);
  const Shape& shape = array->shape();
  if (array->ndim() > 2 && shape != Shape(shape.size(), shape[0]))
    throw given.error({}, "the lengths of shape {} are not all equal", shape);
  const Strides strides = c_strides(shape, 1);
  const Index step = std::accumulate(strides.begin(), strides.end(), Index{0});
  const Index count = array->ndim() == 2 && given.flag("wrap") ? ceil_div(array->size(), step)
                                                               : std::min(shape[0], shape[1]);
  return given.change_first(with_flat_values(given, counting(count) * step, "val"));
}

}  // namespace

Builtins assignment_functions() {
  return {
      {"fill", "a, value",
       "The array with one value throughout. As a whole statement, `a.fill(v)` rebinds `a`.",
       "a = arange(3); a.fill(7); a",
       [](const Arguments& given) {
         const NodePtr array = given.array();
         given.array_of_ndim("value", 0, 0);
         return broadcast_to(given.array("value", array->dtype()), array->shape());
       },
       Method::accumulate, Traits{Form::changes_receiver}},
      {"put", "a, ind:paired, v:paired, mode='raise'",
       "Sets the elements at flat positions, and rebinds `a`.",
       "a = arange(4); put(a, [0, 2], [-1, -2]); a",
       [](const Arguments& given) {
         return given.change_first(with_flat_values(
             given, positions_argument(given, "ind", 0, given.array()->size()), "v"));
       },
       Method::at},
      {"put_along_axis", "arr, indices:slices, values:slices, axis",
       "Sets what `take_along_axis` would take, and rebinds `arr`.",
       "a = eye(2); put_along_axis(a, array([[1], [0]]), 9, 1); a", put_along_axis, Method::at},
      {"putmask", "a, mask, values",
       "Where the mask holds, takes the value at the same flat position, and rebinds `a`.",
       "a = arange(4); putmask(a, a > 1, a * 10); a", putmask, Method::call},
      {"place", "arr:paired, mask:paired, vals:paired",
       "Where the mask holds, takes the values one after another, and rebinds `arr`.",
       "a = arange(4); place(a, a > 1, [7, 8, 9]); a",
       [](const Arguments& given) {
         return given.change_first(
             with_flat_values(given, flat_nonzero(mask_for(given, given.array())), "vals"));
       },
       Method::at},
      {"copyto", "dst, src, casting='same_kind', where=True",
       "Copies one array into another, and rebinds `dst`.",
       "a = zeros(2); copyto(a, 5, where=[True, False]); a", copyto, Method::call},
      {"fill_diagonal", "a, val:array, wrap=False", "Sets the main diagonal, and rebinds `a`.",
       "a = ones((2, 2)); fill_diagonal(a, 0); a", fill_diagonal, Method::at},
  };
}

}  // namespace ndc::library
