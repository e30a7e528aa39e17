#include "cli/commands/mismatch.h"

#include "engine/algorithms/sparse/pairing.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/graph/reductions.h"
#include "engine/interpreter/kinds/sparse.h"
#include "engine/storage/groups/structure.h"

namespace ndc::cli {
namespace {

SourcePtr all_elements(const SourcePtr& array) {
  return is_sparse(array->structure()) ? exec::streamed_source(*sparse_value(array).as<NodePtr>())
                                       : array;
}

}  // namespace

algorithms::Mismatch mismatch_between(const SourcePtr& reference, const SourcePtr& other,
                                      const algorithms::Tolerance& tolerance) {
  if (!is_sparse(reference->structure()) || !is_sparse(other->structure()))
    return algorithms::compare(all_elements(reference), all_elements(other), tolerance);
  const algorithms::SparseArray first = to_sparse(sparse_value(reference));
  const algorithms::SparseArray second = to_sparse(sparse_value(other));
  const algorithms::SparseArray both = algorithms::with_positions_of_both(first, second);
  algorithms::Mismatch found =
      algorithms::compare(exec::computed_source(algorithms::elements_at(first, both)),
                          exec::computed_source(algorithms::elements_at(second, both)), tolerance);
  if (found.count == 0) return found;
  const Index entry = std::exchange(found.position, {})[0];
  for (const NodePtr& positions : both.positions)
    found.position.push_back(
        static_cast<Index>(integer_value(exec::read_number(subscript(positions, {entry})))));
  return found;
}

double relative_error(const SourcePtr& reference, const SourcePtr& other) {
  std::array<NodePtr, 2> sides;
  if (is_sparse(reference->structure()) && is_sparse(other->structure())) {
    const std::array parts{to_sparse(sparse_value(reference)), to_sparse(sparse_value(other))};
    const algorithms::SparseArray both = algorithms::with_positions_of_both(parts[0], parts[1]);
    sides = {algorithms::elements_at(parts[0], both), algorithms::elements_at(parts[1], both)};
  } else {
    sides = {make_leaf(all_elements(reference)), make_leaf(all_elements(other))};
  }
  const NodePtr are_finite = each("isfinite", sides[0]) & each("isfinite", sides[1]);
  const auto norm = [&](const NodePtr& values) {
    // Squares could overflow, or vanish, only if they come from float64.
    const NodePtr sizes = where(are_finite, each("absolute", values), 0);
    return real_part_of(promote(sides[0]->dtype(), sides[1]->dtype())) == DType::float64 &&
                   is_inexact(sides[0]->dtype())
               ? reduce_regrouped(ufunc_named("hypot"), sizes, {})
               : each("sqrt", reduce_sum(each("square", sizes), {}));
  };
  const NodePtr expected = in_double_precision(sides[0]);
  const NodePtr distance = norm(in_double_precision(sides[1]) - expected);
  return real_value(exec::read_number(where(equal(distance, 0), 0, distance / norm(expected))));
}

}  // namespace ndc::cli
