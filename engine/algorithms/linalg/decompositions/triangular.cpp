#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "engine/algorithms/linalg/decompositions/decompositions.h"
#include "engine/algorithms/linalg/decompositions/matrix_lanes.h"
#include "engine/algorithms/linalg/lapack/decompositions.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"

namespace ndc::algorithms {

NodePtr singularity(const NodePtr& matrix) {
  if (lapack::suits(matrix)) return lapack::singularity(matrix);
  return map_matrices({in_double_precision(matrix)}, {"solving", {{DType::boolean, {}}}, 2},
                      []<class T>(Matrix<T> square, const MatrixLane& lane) {
                        normalize_columns(square);
                        *lane.batch.results[0].at<bool>(lane.lane) =
                            is_singular(Eigen::PartialPivLU<Matrix<T>>(square).matrixLU().data(),
                                        square.rows());
                      })[0];
}

NodePtr solved(const NodePtr& matrix, const NodePtr& right) {
  if (lapack::suits(matrix) && lapack::can_count(right)) return lapack::solved(matrix, right);
  const DType dtype = promote(promote(matrix->dtype(), right->dtype()), DType::float64);
  return map_matrices({cast(matrix, dtype), cast(right, dtype)},
                      {"solving", {{dtype, {right->length(-2), right->length(-1)}}}, 2},
                      []<class T>(Matrix<T> square, const MatrixLane& lane) {
                        const Eigen::VectorXd scales = normalize_columns(square);
                        const Eigen::PartialPivLU<Matrix<T>> lu(square);
                        if (is_singular(lu.matrixLU().data(), square.rows()))
                          throw_if_failed(Failure::singular);
                        Matrix<T> solution = lu.solve(lane.operand<T>(1, square.rows()));
                        for (Index row = 0; row < solution.rows(); ++row)
                          solution.row(row) *= 1 / scales[row];
                        lane.store(0, solution);
                      })[0];
}

NodePtr inverted(const NodePtr& matrix) {
  if (lapack::suits(matrix)) return lapack::inverted(matrix);
  return solved(matrix, identity_matrix(matrix->length(-1), DType::float64));
}

NodePtr signed_pivots(const NodePtr& matrix) {
  if (lapack::suits(matrix)) return lapack::signed_pivots(matrix);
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
  if (lapack::suits(matrix)) return lapack::cholesky_factor(matrix);
  const NodePtr wide = in_double_precision(matrix);
  return map_matrices({wide}, {"cholesky", {{wide->dtype(), Shape(2, wide->length(-1))}}, 2},
                      []<class T>(const Matrix<T>& square, const MatrixLane& lane) {
                        const Eigen::LLT<Matrix<T>> factors(square);
                        if (factors.info() != Eigen::Success)
                          throw_if_failed(Failure::not_positive_definite);
                        lane.store(0, Matrix<T>(factors.matrixL()));
                      })[0];
}

}  // namespace ndc::algorithms
