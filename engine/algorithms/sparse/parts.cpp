#include "engine/algorithms/sparse/parts.h"

#include <algorithm>

#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/gather/repeats.h"
#include "engine/algorithms/sort/searching.h"
#include "engine/algorithms/sparse/sparse_views.h"
#include "engine/base/error.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/graph/views.h"
#include "engine/parallel/workers.h"

namespace ndc::algorithms {
namespace {

using Scheme = SparseParts::Scheme;

NodePtr with_shape(const SourcePtr& part, std::string_view what, const Shape& shape) {
  if (part->type().shape == shape) return make_leaf(part);
  throw Error("its {} have shape {}, and should have {}", what, part->type().shape, shape);
}

/// The row of each of `count` entries.
NodePtr owners(const SourcePtr& part, Index rows, Index count) {
  const NodePtr pointers = with_shape(part, "index pointers", {rows + 1});
  const NodePtr ends = slice_along(pointers, 0, 1);
  if (is_integer(pointers->dtype()) &&
      !exec::holds_anywhere(not_equal(subscript(pointers, {0}), 0) |
                            not_equal(subscript(pointers, {-1}), count)) &&
      !exec::holds_anywhere(less(ends, slice_along(pointers, 0, 0, -1)))) {
    const CurrentSpan cannot_wrap({});
    return run_numbers(cast(ends, DType::int64), count);
  }
  throw Error("its index pointers do not rise from 0 to {}, the number of values", count);
}

SparseArray from_coordinates(const Shape& shape, const SparseParts& parts) {
  const Index count = parts.values->type().size();
  Positions positions;
  for (Index axis = 0; axis < std::ssize(shape); ++axis) {
    positions.push_back(
        parts.indices.size() == 1
            ? subscript(with_shape(parts.indices[0], "coordinates", {std::ssize(shape), count}),
                        {axis})
            : with_shape(parts.indices[axis], "indices", {count}));
  }
  return sparse_from_entries(shape, std::move(positions),
                             with_shape(parts.values, "values", {count}));
}

SparseArray from_rows(const Shape& shape, const SparseParts& parts) {
  const Index count = parts.values->type().size();
  return sparse_from_entries(
      shape,
      {owners(parts.pointers, shape[0], count), with_shape(parts.indices[0], "indices", {count})},
      with_shape(parts.values, "values", {count}));
}

SparseArray from_blocks(const Shape& shape, const SparseParts& parts) {
  const Shape& blocks = parts.values->type().shape;
  if (blocks[1] == 0 || blocks[2] == 0 || shape[0] % blocks[1] != 0 || shape[1] % blocks[2] != 0)
    throw Error("blocks of {} by {} do not tile shape {}", blocks[1], blocks[2], shape);
  const auto within_blocks = [&](const NodePtr& of_blocks, int axis) {
    return flattened(broadcast_to(
        along_axis(of_blocks, 0, 3) * blocks[axis] + counting_along(axis, blocks), blocks));
  };
  const NodePtr columns = checked_integers(with_shape(parts.indices[0], "indices", {blocks[0]}),
                                           "block index", 0, shape[1] / blocks[2] - 1);
  return sparse_from_entries(
      shape,
      {within_blocks(owners(parts.pointers, shape[0] / blocks[1], blocks[0]), 1),
       within_blocks(columns, 2)},
      flattened(make_leaf(parts.values)));
}

/// Each value lies in its own column. Those outside the matrix are padding.
SparseArray from_diagonals(const Shape& shape, const SparseParts& parts) {
  constexpr Index furthest = Index{1} << 62;
  if (parts.values->type().ndim() != 2) throw Error("its diagonals are not the rows of a matrix");
  const NodePtr values = slice_along(make_leaf(parts.values), 1, 0, shape[1]);
  const NodePtr offsets = checked_integers(
      with_shape(parts.indices[0], "offsets", {values->length(0)}), "offset", -furthest, furthest);
  const NodePtr columns = broadcast_to(counting(values->length(1)), values->shape());
  const NodePtr rows = columns - expand_dims(offsets, 1);
  const NodePtr is_entry = less_equal(0, rows) & less(rows, shape[0]) & not_equal(values, 0);
  return sparse_from_entries(shape, {selected(rows, is_entry), selected(columns, is_entry)},
                             selected(values, is_entry));
}

SparseArray decoded(const Shape& shape, const SparseParts& parts) {
  if (parts.scheme == Scheme::coordinates && (parts.indices.size() == 1 || shape.size() == 2))
    return from_coordinates(shape, parts);
  if (parts.scheme == Scheme::rows && shape.size() == 1)
    return reshape(from_rows({1, shape[0]}, parts), shape);
  if (shape.size() != 2) throw Error("it is stored as a matrix, but has shape {}", shape);
  if (parts.scheme == Scheme::diagonals) return from_diagonals(shape, parts);
  if (parts.scheme == Scheme::columns)
    return transpose(from_rows({shape[1], shape[0]}, parts), {1, 0});
  return parts.values->type().ndim() == 3 ? from_blocks(shape, parts) : from_rows(shape, parts);
}

/// A compressed part is unpacked whole by its first reader, so this does it for all at once.
void start_reading(const SparseParts& parts) {
  std::vector<SourcePtr> all = parts.indices;
  all.insert(all.begin(), parts.values);
  if (parts.pointers) all.push_back(parts.pointers);
  std::erase_if(all, [](const SourcePtr& part) {
    return part->type().size() == 0 || part->layout().is_chunked();
  });
  parallel::run_tasks(parallel::Workers::within_budget(std::ssize(all), 0, 2 * mebibyte, 0),
                      std::ssize(all), [&](Index part) {
                        alignas(max_itemsize) std::array<std::byte, max_itemsize> element{};
                        all[part]->read(Region(all[part]->type().ndim()), element.data());
                      });
}

/// It streams if it can.
SourcePtr source_of(const NodePtr& array) {
  const SourcePtr source = exec::source_without_stages(array);
  return source ? source : exec::computed_source(array);
}

}  // namespace

SparseArray sparse_from_parts(const Shape& shape, const SparseParts& parts) {
  start_reading(parts);
  SparseArray array = decoded(shape, parts);
  exec::compute(array.positions);
  exec::compute({&array.values, 1});
  return array;
}

SparseParts parts_of(const SparseArray& array, Scheme scheme) {
  const SparseArray ordered = in_c_order(array);
  exec::compute(ordered.positions);
  const Index largest =
      std::max(array.count(), *std::max_element(array.shape.begin(), array.shape.end()));
  const auto as_stored = [&](const NodePtr& indices) {
    const CurrentSpan cannot_wrap({});
    return source_of(cast(indices, fits(largest, DType::int32) ? DType::int32 : DType::int64));
  };
  SparseParts parts{Scheme::coordinates, exec::computed_source(ordered.values), {}};
  for (const NodePtr& positions : ordered.positions) parts.indices.push_back(as_stored(positions));
  if (scheme != Scheme::rows || array.ndim() != 2) return parts;
  return {
      scheme,
      parts.values,
      {parts.indices[1]},
      as_stored(insertion_points(ordered.positions[0], counting(array.shape[0] + 1), Side::left))};
}

}  // namespace ndc::algorithms
