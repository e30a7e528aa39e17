#include <Eigen/Eigenvalues>

#include <cmath>

#include "engine/algorithms/linalg/decompositions/decompositions.h"
#include "engine/algorithms/linalg/decompositions/matrix_lanes.h"
#include "engine/algorithms/linalg/lapack/decompositions.h"
#include "engine/graph/formula.h"

namespace ndc::algorithms {
namespace {

/// Scales rows and columns by powers of two until they are alike in size, which keeps the
/// eigenvalues and lets the small ones be found. Eigen does not do this itself. Returns the scales.
template <class T>
Eigen::VectorXd balance(Matrix<T>& matrix) {
  Eigen::VectorXd scales = Eigen::VectorXd::Ones(matrix.rows());
  constexpr int most_sweeps = 100;
  bool changed = true;
  for (int sweep = 0; changed && sweep < most_sweeps; ++sweep) {
    changed = false;
    for (Index index = 0; index < matrix.rows(); ++index) {
      const double column = matrix.col(index).norm();
      const double row = matrix.row(index).norm();
      if (!std::isnormal(column) || !std::isnormal(row)) continue;
      const double factor = std::ldexp(1.0, (std::ilogb(row) - std::ilogb(column)) / 2);
      if (column * factor + row / factor >= 0.95 * (column + row)) continue;
      matrix.col(index) *= factor;
      matrix.row(index) /= factor;
      scales[index] *= factor;
      changed = true;
    }
  }
  return scales;
}

}  // namespace

std::vector<NodePtr> eigensystem(const NodePtr& matrix, bool with_vectors) {
  if (lapack::suits(matrix)) return lapack::eigensystem(matrix, with_vectors);
  const Index size = matrix->length(-1);
  MatrixWork plan{"eig", {{DType::complex128, {size}}}, 5};
  if (with_vectors) plan.results.push_back({DType::complex128, {size, size}});
  return map_matrices(
      {in_double_precision(matrix)}, plan, [=]<class T>(Matrix<T> square, const MatrixLane& lane) {
        require_finite(square);
        const double size_of_all = normalize(square);
        const Eigen::VectorXd scales = balance(square);
        using Solver = std::conditional_t<Complex<T>, Eigen::ComplexEigenSolver<Matrix<T>>,
                                          Eigen::EigenSolver<Matrix<T>>>;
        const Solver solver(square, with_vectors);
        require_convergence(solver.info());
        lane.store(0, Eigen::VectorXcd(solver.eigenvalues() * size_of_all));
        if (!with_vectors) return;
        Matrix<Complex128> vectors = scales.asDiagonal() * solver.eigenvectors();
        // As in LAPACK, each has length 1, and its largest element is real.
        for (auto vector : vectors.colwise()) {
          Index largest = 0;
          vector.cwiseAbs2().maxCoeff(&largest);
          if (vector[largest].imag() != 0) vector *= std::abs(vector[largest]) / vector[largest];
          vector.normalize();
        }
        lane.store(1, vectors);
      });
}

}  // namespace ndc::algorithms
