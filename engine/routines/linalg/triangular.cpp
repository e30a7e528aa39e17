#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "engine/graph/formula.h"
#include "engine/routines/linalg/decompositions.h"
#include "engine/routines/linalg/matrix_lanes.h"

namespace ndc {

NodePtr solved(const NodePtr& matrix, const NodePtr& right) {
  const DType dtype = promote(promote(matrix->dtype(), right->dtype()), DType::float64);
  return map_matrices({cast(matrix, dtype), cast(right, dtype)},
                      {"solving", {{dtype, {right->length(-2), right->length(-1)}}}, 2},
                      []<class T>(const Matrix<T>& square, const MatrixLane& lane) {
                        const Eigen::PartialPivLU<Matrix<T>> lu(square);
                        if ((lu.matrixLU().diagonal().array() == T{}).any())
                          throw Error("the matrix is singular")
                              .hint("linalg.lstsq and linalg.pinv give the least-squares answer");
                        lane.store(0, Matrix<T>(lu.solve(lane.operand<T>(1, square.rows()))));
                      })[0];
}

NodePtr signed_pivots(const NodePtr& matrix) {
  const NodePtr wide = in_double_precision(matrix);
  return map_matrices({wide}, {"a determinant", {{wide->dtype(), {wide->length(-1)}}}, 2},
                      []<class T>(const Matrix<T>& square, const MatrixLane& lane) {
                        const Eigen::PartialPivLU<Matrix<T>> lu(square);
                        Matrix<T> pivots = lu.matrixLU().diagonal();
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

}  // namespace ndc
