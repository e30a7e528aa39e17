#include <Eigen/Householder>

#include <algorithm>
#include <cmath>

#include "engine/algorithms/linalg/decompositions/real_svd.h"
#include "engine/algorithms/linalg/lapack/decompositions.h"
#include "engine/graph/formula.h"

namespace ndc::algorithms {
namespace {

/// A Householder reflection of the rows from `first` on.
struct Reflection {
  Index first;
  Eigen::VectorXcd essential;
  Complex128 tau;
  double beta = 0;  ///< All that is left of the vector that it was made from.

  Reflection(Index first_row, const Eigen::VectorXcd& vector)
      : first(first_row), essential(vector.size() - 1) {
    vector.makeHouseholder(essential, tau, beta);
  }

  void apply(Matrix<Complex128>& matrix, Index first_column, Complex128 factor) const {
    Eigen::VectorXcd workspace(matrix.cols());
    matrix.bottomRightCorner(matrix.rows() - first, matrix.cols() - first_column)
        .applyHouseholderOnTheLeft(essential, factor, workspace.data());
  }
};

/// `inner`, in the corner of an identity matrix, with the reflections undone.
Matrix<Complex128> unreflected(const Matrix<double>& inner, Index rows, Index columns,
                               const std::vector<Reflection>& reflections) {
  Matrix<Complex128> result = Matrix<Complex128>::Identity(rows, columns);
  result.topLeftCorner(inner.rows(), inner.cols()) = inner.cast<Complex128>();
  for (auto next = reflections.rbegin(); next != reflections.rend(); ++next)
    next->apply(result, 0, std::conj(next->tau));
  return result;
}

/// Reflections from both sides leave a real bidiagonal matrix. Eigen's own complex SVD does the
/// same, but takes over a minute to compile.
Svd<Complex128> decomposed(Matrix<Complex128> matrix, Vectors vectors) {
  const Index rows = matrix.rows();
  const Index size = matrix.cols();
  if (rows < size) {
    Svd<Complex128> svd = decomposed(Matrix<Complex128>(matrix.adjoint()), vectors);
    svd.u.swap(svd.v);
    return svd;
  }
  Matrix<double> bidiagonal = Matrix<double>::Zero(size, size);
  std::vector<Reflection> left;
  std::vector<Reflection> right;
  Eigen::VectorXcd workspace(rows);
  for (Index step = 0; step < size; ++step) {
    const Reflection& down = left.emplace_back(step, matrix.col(step).tail(rows - step));
    down.apply(matrix, step, down.tau);
    bidiagonal(step, step) = down.beta;
    const Index rest = size - step - 1;
    if (rest == 0) break;
    const Reflection& across = right.emplace_back(step + 1, matrix.row(step).tail(rest).adjoint());
    matrix.bottomRightCorner(rows - step, rest)
        .applyHouseholderOnTheRight(across.essential, std::conj(across.tau), workspace.data());
    bidiagonal(step, step + 1) = across.beta;
  }
  const Svd<double> inner = algorithms::decomposed(bidiagonal, vectors);
  if (vectors == Vectors::none) return {inner.values, {}, {}};
  return {inner.values, unreflected(inner.u, rows, vectors == Vectors::full ? rows : size, left),
          unreflected(inner.v, size, size, right)};
}

}  // namespace

std::vector<NodePtr> singular_factors(const NodePtr& matrix, Vectors vectors) {
  if (lapack::suits(matrix, vectors)) return lapack::singular_factors(matrix, vectors);
  const NodePtr wide = in_double_precision(matrix);
  const Index rows = wide->length(-2);
  const Index columns = wide->length(-1);
  const Index count = std::min(rows, columns);
  const bool is_full = vectors == Vectors::full;
  MatrixWork plan{"a singular value decomposition", {{DType::float64, {count}}}, 5};
  if (vectors != Vectors::none) {
    plan.results.push_back({wide->dtype(), {rows, is_full ? rows : count}});
    plan.results.push_back({wide->dtype(), {is_full ? columns : count, columns}});
  }
  return map_matrices({wide}, plan, [=]<class T>(Matrix<T> given, const MatrixLane& lane) {
    if (count == 0) {
      lane.store(1, Matrix<T>(Matrix<T>::Identity(rows, rows)));
      return lane.store(2, Matrix<T>(Matrix<T>::Identity(columns, columns)));
    }
    require_finite(given);
    const double scale = normalize(given);
    const Svd<T> svd = decomposed(std::move(given), vectors);
    lane.store(0, Eigen::VectorXd(svd.values * scale));
    if (vectors == Vectors::none) return;
    lane.store(1, svd.u);
    lane.store(2, Matrix<T>(svd.v.adjoint()));
  });
}

}  // namespace ndc::algorithms
