#include "engine/algorithms/sort/distinct.h"

#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/graph/reductions.h"
#include "engine/graph/views.h"

namespace ndc::algorithms {

NodePtr differs_from_previous(const NodePtr& slices, bool nan_equals_nan) {
  const NodePtr earlier = slice_along(slices, 0, 0, -1);
  const NodePtr later = slice_along(slices, 0, 1);
  NodePtr differs = not_equal(earlier, later);
  if (nan_equals_nan && has_nan(slices->dtype()))
    differs = differs & ~(each("isnan", earlier) & each("isnan", later));
  const Axes inner = other_axes({0}, slices->ndim());
  if (!inner.empty()) differs = reduce_any(differs, {.axes = Shape(inner.begin(), inner.end())});
  return concatenate(
      {full({DType::boolean, {std::min<Index>(slices->length(0), 1)}}, true), differs}, 0);
}

NodePtr distinct_values(const NodePtr& array) {
  const NodePtr values = sorted(flattened_as_stored(array));
  return selected(values, differs_from_previous(values, true));
}

}  // namespace ndc::algorithms
