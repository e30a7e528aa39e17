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

/// Two sparse arrays at the positions that either of them stores.
struct PairedEntries {
  algorithms::SparseArray both;
  std::array<NodePtr, 2> values;
};

/// Nothing unless both are sparse.
std::optional<PairedEntries> paired_entries(const SourcePtr& reference, const SourcePtr& other) {
  if (!is_sparse(reference->structure()) || !is_sparse(other->structure())) return std::nullopt;
  const algorithms::SparseArray first = to_sparse(sparse_value(reference));
  const algorithms::SparseArray second = to_sparse(sparse_value(other));
  const algorithms::SparseArray both = algorithms::with_positions_of_both(first, second);
  return {{both, {algorithms::elements_at(first, both), algorithms::elements_at(second, both)}}};
}

}  // namespace

algorithms::Mismatch mismatch_between(const SourcePtr& reference, const SourcePtr& other,
                                      const algorithms::Tolerance& tolerance) {
  const std::optional<PairedEntries> entries = paired_entries(reference, other);
  if (!entries) return algorithms::compare(all_elements(reference), all_elements(other), tolerance);
  algorithms::Mismatch found =
      algorithms::compare(exec::computed_source(entries->values[0]),
                          exec::computed_source(entries->values[1]), tolerance);
  if (found.count == 0) return found;
  const Index entry = std::exchange(found.position, {})[0];
  for (const NodePtr& positions : entries->both.positions)
    found.position.push_back(
        static_cast<Index>(integer_value(exec::read_number(subscript(positions, {entry})))));
  return found;
}

double relative_error(const SourcePtr& reference, const SourcePtr& other) {
  const std::optional<PairedEntries> entries = paired_entries(reference, other);
  const std::array sides =
      entries ? entries->values
              : std::array{make_leaf(all_elements(reference)), make_leaf(all_elements(other))};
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
