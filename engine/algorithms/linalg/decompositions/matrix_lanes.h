#pragma once

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/algorithms/lanes.h"
#include "engine/algorithms/linalg/decompositions/failures.h"
#include "engine/base/interrupt.h"
#include "engine/graph/fallible.h"
#include "engine/types/element_types.h"

namespace ndc::algorithms {

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

/// The operands and results for one matrix of a stack.
struct MatrixLane {
  const LaneBatch& batch;
  Index lane;

  template <class T>
  Matrix<T> operand(int index, Index rows) const {
    // Transposing a band at a time stays in cache, and can be cancelled.
    constexpr Index band = 32;
    const auto stored = mapped<T>(batch.operands[index], rows);
    Matrix<T> matrix(rows, stored.cols());
    for (Index first = 0; first < rows; first += band) {
      throw_if_interrupted();
      matrix.middleRows(first, std::min(band, rows - first)) =
          stored.middleRows(first, std::min(band, rows - first));
    }
    return matrix;
  }

  /// A vector is stored as a column.
  template <class Expression>
  void store(int index, const Expression& value) const {
    mapped<typename Expression::Scalar>(batch.results[index], value.rows()) = value;
  }

 private:
  template <class T>
  auto mapped(const LaneBatch::Lanes& lanes, Index rows) const {
    using RowMajor = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    return Eigen::Map<RowMajor>(lanes.at<T>(lane), rows,
                                rows == 0 ? 0 : lanes.lane_bytes / Index{sizeof(T)} / rows);
  }
};

struct MatrixWork {
  std::string_view name;
  std::vector<ArrayType> results;
  /// How many copies of the first operand and of the results Eigen may hold at once.
  Index copies;
};

/// Calls `work(matrix, lane)` for each matrix of the first operand. All operands have one dtype,
/// float64 or complex128.
template <class Work>
std::vector<NodePtr> map_matrices(const std::vector<NodePtr>& arrays, MatrixWork plan, Work work) {
  std::vector<LaneOperand> operands;
  operands.reserve(arrays.size());
  for (const NodePtr& array : arrays) operands.push_back({array, 2});
  const DType dtype = arrays[0]->dtype();
  const Index rows = arrays[0]->length(-2);
  Index bytes = rows * arrays[0]->length(-1) * itemsize(dtype);
  for (const ArrayType& type : plan.results) {
    type.validate();
    bytes += type.nbytes();
  }
  std::vector<NodePtr> results = map_lanes(
      operands,
      {plan.name, std::move(plan.results), plan.copies * bytes, [=](const LaneBatch& batch) {
         visit_type(Types<double, Complex128>{}, dtype, [&]<class T>() {
           for (Index number = 0; number < batch.count; ++number) {
             const MatrixLane lane{batch, number};
             for_matrix_in_stack(batch.region, number,
                                 [&] { work(lane.operand<T>(0, rows), lane); });
           }
         });
       }});
  std::ranges::for_each(results, note_fallible);
  return results;
}

/// Divides by a power of two, which loses nothing, until the largest element is near 1, and returns
/// it. Eigen squares elements on the way to norms and complex quotients.
template <class Elements>
double normalize(Elements&& elements) {
  const double largest = elements.size() > 0 ? elements.cwiseAbs().maxCoeff() : 0;
  if (largest == 0 || !std::isfinite(largest)) return 1;
  const double scale =
      std::ldexp(1.0, std::max(std::ilogb(largest), std::numeric_limits<double>::min_exponent));
  elements *= 1 / scale;
  return scale;
}

template <class T>
Eigen::VectorXd normalize_columns(Matrix<T>& matrix) {
  Eigen::VectorXd scales(matrix.cols());
  for (Index column = 0; column < matrix.cols(); ++column)
    scales[column] = normalize(matrix.col(column));
  return scales;
}

template <class T>
void require_finite(const Matrix<T>& matrix) {
  if (!matrix.allFinite()) throw_if_failed(Failure::not_finite);
}

inline void require_convergence(Eigen::ComputationInfo outcome) {
  if (outcome != Eigen::Success) throw_if_failed(Failure::diverged);
}

}  // namespace ndc::algorithms
