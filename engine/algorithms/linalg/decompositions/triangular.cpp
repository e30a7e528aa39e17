#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "engine/algorithms/linalg/decompositions/decompositions.h"
#include "engine/algorithms/linalg/decompositions/matrix_lanes.h"
#include "engine/graph/formula.h"

namespace ndc::algorithms {
namespace {

/// Whether a pivot is zero, or no more than the rounding error of the terms that cancelled to leave
/// it.
template <class T>
bool is_singular(const Matrix<T>& lu) {
  for (Index step = 0; step < lu.rows(); ++step) {
    double terms = 0;
    for (Index earlier = 0; earlier < step; ++earlier)
      terms += std::abs(lu(step, earlier) * lu(earlier, step));
    if (std::isfinite(terms) &&
        std::abs(lu(step, step)) <= terms * std::numeric_limits<double>::epsilon())
      return true;
  }
  return false;
}

}  // namespace

NodePtr singularity(const NodePtr& matrix) {
  return map_matrices({in_double_precision(matrix)}, {"solving", {{DType::boolean, {}}}, 2},
                      []<class T>(Matrix<T> square, const MatrixLane& lane) {
                        normalize_columns(square);
                        *lane.batch.results[0].at<bool>(lane.lane) =
                            is_singular(Eigen::PartialPivLU<Matrix<T>>(square).matrixLU());
                      })[0];
}

NodePtr solved(const NodePtr& matrix, const NodePtr& right) {
  const DType dtype = promote(promote(matrix->dtype(), right->dtype()), DType::float64);
  return map_matrices({cast(matrix, dtype), cast(right, dtype)},
                      {"solving", {{dtype, {right->length(-2), right->length(-1)}}}, 2},
                      []<class T>(Matrix<T> square, const MatrixLane& lane) {
                        const Eigen::VectorXd scales = normalize_columns(square);
                        const Eigen::PartialPivLU<Matrix<T>> lu(square);
                        if (is_singular(lu.matrixLU()))
                          throw Error("the matrix is singular")
                              .hint("linalg.lstsq and linalg.pinv give the least-squares answer");
                        Matrix<T> solution = lu.solve(lane.operand<T>(1, square.rows()));
                        for (Index row = 0; row < solution.rows(); ++row)
                          solution.row(row) *= 1 / scales[row];
                        lane.store(0, solution);
                      })[0];
}

NodePtr signed_pivots(const NodePtr& matrix) {
  const NodePtr wide = in_double_precision(matrix);
  return map_matrices({wide}, {"a determinant", {{wide->dtype(), {wide->length(-1)}}}, 2},
                      []<class T>(Matrix<T> square, const MatrixLane& lane) {
                        const Eigen::VectorXd scales = normalize_columns(square);
                        const Eigen::PartialPivLU<Matrix<T>> lu(square);
                        Matrix<T> pivots = lu.matrixLU().diagonal().cwiseProduct(scales);
                        pivots(0) *= static_cast<double>(lu.permutationP().determinant());
                        lane.store(0, pivots);
                      })[0];
}

NodePtr cholesky_factor(const NodePtr& matrix) {
  const NodePtr wide = in_double_precision(matrix);
  return map_matrices({wide}, {"cholesky", {{wide->dtype(), Shape(2, wide->length(-1))}}, 2},
                      []<class T>(const Matrix<T>& square, const MatrixLane& lane) {
                        const Eigen::LLT<Matrix<T>> factors(square);
                        if (factors.info() != Eigen::Success)
                          throw Error("the matrix is not positive definite");
                        lane.store(0, Matrix<T>(factors.matrixL()));
                      })[0];
}

}  // namespace ndc::algorithms
