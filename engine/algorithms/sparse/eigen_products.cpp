#include "engine/algorithms/sparse/eigen_products.h"

#include <Eigen/SparseCore>
#include <algorithm>
#include <numeric>

#include "engine/algorithms/reading.h"
#include "engine/base/interrupt.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/views.h"
#include "engine/parallel/workers.h"
#include "engine/storage/stored_array.h"
#include "engine/types/element_types.h"

namespace ndc::algorithms {
namespace {

constexpr std::string_view multiplying = "a product with a sparse array";

using Elements = Types<double, std::uint64_t>;

template <class T>
using Compressed = Eigen::SparseMatrix<T, Eigen::RowMajor, Index>;
template <class T>
using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

NodePtr widened(const NodePtr& array) {
  return cast(array, is_inexact(array->dtype()) ? DType::float64 : DType::uint64);
}

/// A matrix's entries, row by row. Products do not need those of a row in any order.
template <class T>
class Rows {
 public:
  /// From resident rows, columns and values.
  Rows(const Shape& shape, std::span<const SourcePtr> parts)
      : shape_(shape),
        parts_(parts.begin(), parts.end()),
        count_(parts[0]->type().size()),
        pointer_storage_((shape[0] + 2) * Index{sizeof(Index)}),
        columns_(reinterpret_cast<const Index*>(parts[1]->resident())),
        values_(reinterpret_cast<const T*>(parts[2]->resident())) {
    const auto* const rows = reinterpret_cast<const Index*>(parts[0]->resident());
    const bool are_in_order = std::is_sorted(rows, rows + count_);
    // Placing the entries moves each pointer on to the next row's, so they start one later.
    auto* const totals = reinterpret_cast<Index*>(pointer_storage_.data());
    std::fill_n(totals, shape[0] + 2, 0);
    for (Index entry = 0; entry < count_; ++entry) ++totals[rows[entry] + (are_in_order ? 1 : 2)];
    std::partial_sum(totals, totals + shape[0] + 2, totals);
    if (are_in_order) return;

    require_memory_for(multiplying, count_ * Index{sizeof(Index) + sizeof(T)});
    entry_storage_ = Buffer(count_ * Index{sizeof(Index) + sizeof(T)});
    auto* const columns = reinterpret_cast<Index*>(entry_storage_.data());
    auto* const values = reinterpret_cast<T*>(columns + count_);
    for (Index entry = 0; entry < count_; ++entry) {
      const Index place = totals[rows[entry] + 1]++;
      columns[place] = columns_[entry];
      values[place] = values_[entry];
    }
    columns_ = columns;
    values_ = values;
  }

  Eigen::Map<const Compressed<T>> matrix() const {
    return {shape_[0], shape_[1], count_, pointers(), columns_, values_};
  }
  const Index* pointers() const { return reinterpret_cast<const Index*>(pointer_storage_.data()); }
  const Index* columns() const { return columns_; }

 private:
  Shape shape_;
  std::vector<SourcePtr> parts_;
  Index count_;
  Buffer pointer_storage_;
  Buffer entry_storage_;
  const Index* columns_;
  const T* values_;
};

template <class T>
Rows<T> rows_of(const SparseArray& matrix) {
  return {matrix.shape, std::array{exec::resident_source(matrix.positions[0], multiplying),
                                   exec::resident_source(matrix.positions[1], multiplying),
                                   exec::resident_source(widened(matrix.values), multiplying)}};
}

/// Takes as many columns of `right` at a time as fit. A column's bits do not depend on the others.
template <class T>
void multiply_by_dense(const Rows<T>& left, const Source& right, StoredArray& result,
                       const Settings& settings) {
  const Index height = result.type().shape[0];
  const Index depth = right.type().shape[0];
  const Index width = right.type().shape[1];
  const Index panel = std::clamp<Index>(settings.memory / 4 / Index{sizeof(T)} / depth, 1, width);
  require_memory_for(multiplying, depth * panel * Index{sizeof(T)});
  const Buffer storage(depth * panel * Index{sizeof(T)});
  const Index band = ceil_div(settings.tile_bytes, panel * Index{sizeof(T)});
  for (Index column = 0; column < width; column += panel) {
    const Interval columns{column, std::min(panel, width - column)};
    read_in_tiles(right, {{0, depth}, columns}, storage.data(), settings);
    const auto* const factors = reinterpret_cast<const T*>(storage.data());
    const Index tasks = ceil_div(height, band);
    parallel::run_tasks(
        parallel::Workers::within_budget(tasks, 0, band * panel * Index{sizeof(T)}, 0), tasks,
        [&](Index task) {
          throw_if_interrupted();
          const Interval rows{task * band, std::min(band, height - task * band)};
          ScratchFrame frame;
          std::byte* const out = frame.take(rows.count * columns.count * Index{sizeof(T)});
          const auto matrix = left.matrix();
          Eigen::Map<Dense<T>>(reinterpret_cast<T*>(out), rows.count, columns.count).noalias() =
              matrix.middleRows(rows.start, rows.count) *
              Eigen::Map<const Dense<T>>(factors, depth, columns.count);
          result.write({rows, columns}, out);
        });
  }
}

/// From streams of rows, columns and values, and a resident vector. Sorting the entries into
/// Eigen's rows would take longer than the whole product.
template <class T>
void multiply_by_vector(std::span<const SourcePtr> operands, StoredArray& result,
                        const Settings& settings) {
  const ArrayType& type = result.type();
  if (result.data() == nullptr) require_memory_for(multiplying, type.nbytes());
  const Buffer spare(result.data() == nullptr ? type.nbytes() : 0);
  auto* const totals =
      reinterpret_cast<T*>(result.data() != nullptr ? result.data() : spare.data());
  const auto* const factors = reinterpret_cast<const T*>(operands[3]->resident());
  std::fill_n(totals, type.size(), T{});
  stream_runs(
      operands.first(3), {},
      [&](const Run& run) {
        const auto* const rows = reinterpret_cast<const Index*>(run.data[0]);
        const auto* const columns = reinterpret_cast<const Index*>(run.data[1]);
        const auto* const values = reinterpret_cast<const T*>(run.data[2]);
        for (Index entry = 0, end = run.count; entry < end; ++entry)
          totals[rows[entry]] += values[entry] * factors[columns[entry]];
      },
      settings);
  if (result.data() == nullptr) result.write(whole_region(type.shape), spare.data());
}

template <class T>
NodePtr stored_copy(const T* elements, Index count) {
  const auto copy = std::make_shared<StoredArray>(ArrayType{dtype_of<T>, {count}});
  copy->allocate();
  if (count > 0) copy->write({{0, count}}, reinterpret_cast<const std::byte*>(elements));
  return make_leaf(copy);
}

/// Eigen's memory is outside the budget, so it gets a band of rows at a time.
template <class T>
SparseArray multiply_by_sparse(const SparseArray& first, const SparseArray& second) {
  const Rows<T> left = rows_of<T>(first);
  const Rows<T> right = rows_of<T>(second);
  const Index height = first.shape[0];
  const Index width = second.shape[1];
  const auto terms_of = [&](Index entry) {
    return right.pointers()[left.columns()[entry] + 1] - right.pointers()[left.columns()[entry]];
  };
  // A row of the result has at least the entries of the longest row that goes into it.
  Index fewest = 0;
  for (Index row = 0; row < height; ++row) {
    Index longest = 0;
    for (Index entry = left.pointers()[row]; entry < left.pointers()[row + 1]; ++entry)
      longest = std::max(longest, terms_of(entry));
    fewest += longest;
  }
  require_memory_for("the product of these sparse arrays", fewest * Index{sizeof(T)});

  std::array<std::vector<NodePtr>, 3> pieces{
      {{index_array({})}, {index_array({})}, {zeros({dtype_of<T>, {0}})}}};
  for (Index start = 0, end = 0; start < height; start = end) {
    throw_if_interrupted();
    // Each call also costs something for each column.
    Index terms = 0;
    for (; end < height && terms < std::max<Index>(width, 1 << 18); ++end) {
      for (Index entry = left.pointers()[end]; entry < left.pointers()[end + 1]; ++entry)
        terms += terms_of(entry);
    }
    constexpr Index working_bytes = 48;
    require_memory_for(multiplying, (terms + width + end - start) * working_bytes);
    const auto matrix = left.matrix();
    const Compressed<T> band = matrix.middleRows(start, end - start) * right.matrix();
    std::vector<Index> rows(band.nonZeros());
    for (Index row = 0; row < band.rows(); ++row)
      std::fill(rows.begin() + band.outerIndexPtr()[row],
                rows.begin() + band.outerIndexPtr()[row + 1], start + row);
    pieces[0].push_back(stored_copy(rows.data(), band.nonZeros()));
    pieces[1].push_back(stored_copy(band.innerIndexPtr(), band.nonZeros()));
    pieces[2].push_back(stored_copy(band.valuePtr(), band.nonZeros()));
  }
  return {{height, width},
          {concatenate(pieces[0], 0), concatenate(pieces[1], 0)},
          concatenate(pieces[2], 0)};
}

}  // namespace

NodePtr real_product(const SparseArray& left, const NodePtr& right) {
  const NodePtr values = widened(left.values);
  const bool is_vector = right->length(1) == 1;
  Routine routine{
      "sparse matmul",
      {{values->dtype(), {left.shape[0], right->length(1)}}},
      [shape = left.shape, is_vector](auto operands, auto results, const Settings& settings) {
        visit_type(Elements{}, results[0]->type().dtype, [&]<class T>() {
          if (is_vector) return multiply_by_vector<T>(operands, *results[0], settings);
          multiply_by_dense(Rows<T>(shape, operands.first(3)), *operands[3], *results[0], settings);
        });
      }};
  std::vector<NodePtr> operands{left.positions[0], left.positions[1], values, widened(right)};
  for (NodePtr& operand : is_vector ? std::span(operands).last(1) : std::span(operands).first(3))
    operand = materialized(operand, {multiplying});
  return call_routine(std::move(routine), operands)[0];
}

SparseArray real_product(const SparseArray& left, const SparseArray& right) {
  return visit_type(Elements{}, widened(left.values)->dtype(),
                    [&]<class T>() { return multiply_by_sparse<T>(left, right); });
}

}  // namespace ndc::algorithms
