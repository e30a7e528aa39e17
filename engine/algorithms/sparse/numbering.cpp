#include "engine/algorithms/sparse/numbering.h"

#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/sort/distinct.h"
#include "engine/algorithms/sort/searching.h"
#include "engine/algorithms/sparse/sparse_array.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"

namespace ndc::algorithms {

Numbering::Numbering(const NodePtr& positions, Index length) : length_(length), count_(length) {
  // Below this, a row for each position is cheaper than sorting.
  if (length / 4 <= positions->size() + 1024) return;
  used_ = distinct_values(positions);
  exec::compute({&used_, 1});
  count_ = used_->size() + 1;
}

NodePtr Numbering::numbers_of(const NodePtr& positions) const {
  if (!used_) return positions;
  NodePtr numbers = insertion_points(used_, positions, Side::left);
  exec::compute({&numbers, 1});
  return numbers;
}

NodePtr Numbering::positions_of(const NodePtr& numbers) const {
  return used_ ? gather_rows(used_, numbers) : numbers;
}

NodePtr Numbering::narrowed(const NodePtr& rows) const {
  if (!used_) return rows;
  return concatenate(
      {gather_nearby(rows, 0, used_), zeros({rows->dtype(), with_length(rows->shape(), 0, 1)})}, 0);
}

NodePtr Numbering::spread(const NodePtr& rows) const {
  if (!used_) return rows;
  const Index last = count_ - 1;
  return gather_nearby(materialized(rows), 0,
                       dense_form({{length_}, {used_}, counting(last) - last}) + last);
}

}  // namespace ndc::algorithms
