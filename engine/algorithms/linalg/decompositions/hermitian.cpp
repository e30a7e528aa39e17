#include <Eigen/Eigenvalues>

#include "engine/algorithms/linalg/decompositions/decompositions.h"
#include "engine/algorithms/linalg/decompositions/matrix_lanes.h"
#include "engine/algorithms/linalg/lapack/decompositions.h"
#include "engine/graph/formula.h"

namespace ndc::algorithms {

std::vector<NodePtr> hermitian_eigensystem(const NodePtr& matrix, bool with_vectors) {
  if (lapack::suits(matrix)) return lapack::hermitian_eigensystem(matrix, with_vectors);
  const NodePtr wide = in_double_precision(matrix);
  const Index size = wide->length(-1);
  MatrixWork plan{"eigh", {{DType::float64, {size}}}, 2};
  if (with_vectors) plan.results.push_back({wide->dtype(), {size, size}});
  return map_matrices({wide}, plan, [=]<class T>(const Matrix<T>& square, const MatrixLane& lane) {
    require_finite(Matrix<T>(square.template triangularView<Eigen::Lower>()));
    const Eigen::SelfAdjointEigenSolver<Matrix<T>> solver(
        square, with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
    require_convergence(solver.info());
    lane.store(0, solver.eigenvalues());
    if (with_vectors) lane.store(1, solver.eigenvectors());
  });
}

}  // namespace ndc::algorithms
