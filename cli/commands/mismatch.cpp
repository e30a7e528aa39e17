#include "cli/commands/mismatch.h"

#include "engine/algorithms/sparse/pairing.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/indexing.h"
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

}  // namespace ndc::cli
