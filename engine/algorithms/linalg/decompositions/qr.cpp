#include <Eigen/QR>

#include <algorithm>

#include "engine/algorithms/linalg/decompositions/decompositions.h"
#include "engine/algorithms/linalg/decompositions/matrix_lanes.h"
#include "engine/algorithms/linalg/lapack/decompositions.h"
#include "engine/graph/formula.h"

namespace ndc::algorithms {

std::vector<NodePtr> qr_factors(const NodePtr& matrix, Vectors vectors) {
  if (lapack::suits(matrix, vectors)) return lapack::qr_factors(matrix, vectors);
  const NodePtr wide = in_double_precision(matrix);
  const Index rows = wide->length(-2);
  const Index inner = vectors == Vectors::full ? rows : std::min(rows, wide->length(-1));
  MatrixWork plan{"qr", {{wide->dtype(), {inner, wide->length(-1)}}}, 2};
  if (vectors != Vectors::none) plan.results.push_back({wide->dtype(), {rows, inner}});
  return map_matrices({wide}, plan, [=]<class T>(Matrix<T> given, const MatrixLane& lane) {
    const Eigen::VectorXd scales = normalize_columns(given);
    const Eigen::HouseholderQR<Matrix<T>> qr(given);
    Matrix<T> upper = qr.matrixQR().topRows(inner).template triangularView<Eigen::Upper>();
    for (Index column = 0; column < upper.cols(); ++column) upper.col(column) *= scales[column];
    lane.store(0, upper);
    if (vectors != Vectors::none)
      lane.store(1, Matrix<T>(qr.householderQ() * Matrix<T>::Identity(rows, inner)));
  });
}

}  // namespace ndc::algorithms
