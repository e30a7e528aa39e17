#include "engine/algorithms/sparse/sparse_array.h"

#include <algorithm>
#include <cstring>

#include "engine/algorithms/gather/advanced_indexing.h"
#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/gather/scatter.h"
#include "engine/algorithms/scan/scan.h"
#include "engine/algorithms/sort/distinct.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/base/error.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/storage/groups/structure.h"
#include "engine/types/element_types.h"

namespace ndc::algorithms {
namespace {

constexpr std::string_view densifying = "reading the elements of a sparse array";

/// Of an array whose positions are in C order, and may repeat.
SparseArray with_repeats_summed(const SparseArray& array) {
  const NodePtr is_first = differs_from_previous(array.flat_positions(), false);
  const SparseArray firsts = entries_where(array, is_first);
  if (firsts.count() == array.count()) return array;
  const Indices owners{{0}, {accumulate(ufunc_named("add"), is_first, 0, {}) - 1}};
  return firsts.with_values(
      cast(scatter_summed({firsts.count()}, owners, array.values), array.values->dtype(), "sum"));
}

void read_dense(const Source& flat, const Source& values, const Shape& shape, const Region& region,
                std::byte* out) {
  const Index size = itemsize(values.type().dtype);
  std::memset(out, 0, element_count(shape_of(region)) * size);
  const auto* const begin = reinterpret_cast<const Index*>(flat.resident());
  const Index* const end = begin + flat.type().size();
  const Strides strides = c_strides(shape, 1);
  const Shape rows = without_last(shape_of(region));
  const Interval& columns = region.back();
  const Index* next = begin;
  Shape row(rows.size());
  do {
    Index first = columns.start;
    for (std::size_t axis = 0; axis < row.size(); ++axis)
      first += (region[axis].start + row[axis] * region[axis].step) * strides[axis];
    if (next != end && *next < first) next = std::lower_bound(next, end, first);
    for (; next != end && *next - first <= columns.last() - columns.start; ++next) {
      if ((*next - first) % columns.step != 0) continue;
      std::memcpy(out + (*next - first) / columns.step * size,
                  values.resident() + (next - begin) * size, size);
    }
    out += columns.count * size;
  } while (next != end && advance(row, rows));
}

std::vector<NodePtr> dense_operands(const SparseArray& array) {
  const SparseArray row = in_c_order(
      {{element_count(array.shape)}, {array.flat_positions()}, array.values, array.is_ordered});
  return {row.positions[0], row.values};
}

SourcePtr dense_source(const ArrayType& type, const std::vector<SourcePtr>& operands) {
  return function_source(type, Layout::chunked(type.shape, Shape(type.ndim(), 1)), {},
                         "a sparse array",
                         [operands, shape = type.shape](const Region& region, std::byte* out) {
                           read_dense(*operands[0], *operands[1], shape, region, out);
                         });
}

NodePtr dense_node(const ArrayType& type, op::Derive derive, std::vector<NodePtr> operands) {
  validate_sparse_shape(type.shape);
  if (type.size() == 0) return zeros(type);
  return std::make_shared<Node>(type, std::move(derive), std::move(operands));
}

}  // namespace

NodePtr SparseArray::flat_positions() const { return flat_positions(c_order(ndim())); }

NodePtr SparseArray::flat_positions(const Axes& axes) const {
  const CurrentSpan cannot_wrap({});
  NodePtr flat;
  for (const int axis : axes) flat = flat ? flat * shape[axis] + positions[axis] : positions[axis];
  return flat ? flat : zeros({DType::int64, {count()}});
}

SparseArray sparse_from_dense(const NodePtr& array) {
  if (!is_number(array->dtype())) throw_undefined_for(array->dtype());
  if (array->ndim() == 0) throw Error("a sparse array needs at least one axis");
  const NodePtr flat = flat_nonzero(array);
  return {array->shape(), unraveled(flat, array->shape()),
          gather_nearby(flattened(array), 0, flat)};
}

NodePtr checked_integers(const NodePtr& integers, std::string_view what, Index low, Index high) {
  if (integers->size() == 0) return zeros({DType::int64, integers->shape()});
  if (!is_integer(integers->dtype()))
    throw Error("each {} must be an integer, but they are of {}", what, integers->dtype());
  const auto [least, greatest] = extremes_of(integers);
  for (const Int128 end : {integer_value(least), integer_value(greatest)}) {
    if (end < low || end > high)
      throw Error("the {} {} is out of bounds: it must be from {} to {}", what, integer_text(end),
                  low, high);
  }
  const CurrentSpan cannot_wrap({});
  return cast(integers, DType::int64);
}

SparseArray sparse_from_entries(const Shape& shape, Positions positions, NodePtr values) {
  if (!is_number(values->dtype())) throw_undefined_for(values->dtype());
  validate_sparse_shape(shape);
  if (shape.empty()) throw Error("a sparse array needs at least one axis");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (positions[axis]->dtype() == DType::int64) exec::compute({&positions[axis], 1});
    positions[axis] =
        checked_integers(positions[axis], formatted("axis {} index", axis), 0, shape[axis] - 1);
  }
  exec::compute(positions);
  SparseArray array{shape, std::move(positions), std::move(values)};
  const NodePtr flat = array.flat_positions();
  array.is_ordered =
      !exec::holds_anywhere(less_equal(slice_along(flat, 0, 1), slice_along(flat, 0, 0, -1)));
  if (array.is_ordered) return array;
  array = in_c_order(array);
  exec::compute(array.positions);
  return with_repeats_summed(array);
}

SparseArray entries_at(const SparseArray& array, const NodePtr& numbers, bool is_ascending) {
  const Indices indices{{0}, {numbers}, 0, is_ascending};
  SparseArray part = array.with_values(gather(array.values, indices));
  for (NodePtr& along_axis : part.positions) along_axis = gather(along_axis, indices);
  part.is_ordered = array.is_ordered && is_ascending;
  return part;
}

SparseArray entries_where(const SparseArray& array, const NodePtr& mask) {
  const NodePtr numbers = flat_nonzero(mask);
  return numbers->size() == array.count() ? array : entries_at(array, numbers, true);
}

SparseArray in_c_order(const SparseArray& array) {
  if (array.is_ordered) return array;
  SparseArray ordered = entries_at(array, sorting_positions(array.flat_positions()), false);
  ordered.is_ordered = true;
  return ordered;
}

void limit_growth(const SparseArray& array) {
  // So that dense_form() stays under the weight at which any array is materialised.
  constexpr Index heaviest_values = 100;
  exec::compute(array.positions);
  if (array.values->weight() > heaviest_values) array.values->reweigh();
  if (array.values->weight() > heaviest_values) exec::compute({&array.values, 1});
}

NodePtr dense_form(const SparseArray& array) {
  std::vector<NodePtr> parts = dense_operands(array);
  for (NodePtr& part : parts) part = materialized(part, {densifying});
  return dense_node(array.type(),
                    {[type = array.type()](const auto& operands, const Settings& /*settings*/) {
                      return dense_source(type, operands);
                    }},
                    std::move(parts));
}

NodePtr dense_form(const ArrayType& type, std::function<SparseArray()> open) {
  // This computes while a plan is being made, which is safe because that plan has none of these
  // nodes.
  auto derive = [type, open = std::move(open), operands = std::vector<SourcePtr>()](
                    const auto& /*none*/, const Settings& /*settings*/) mutable {
    if (operands.empty()) {
      const std::vector<NodePtr> parts = dense_operands(open());
      operands = {exec::resident_source(parts[0], densifying),
                  exec::resident_source(parts[1], densifying)};
    }
    return dense_source(type, operands);
  };
  return dense_node(type, {std::move(derive)}, {});
}

}  // namespace ndc::algorithms
