#pragma once

#include <Eigen/SVD>

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/routines/linalg/decompositions.h"
#include "engine/routines/linalg/matrix_lanes.h"

namespace ndc {

// The real and the complex one are compiled in separate files, because each takes long.

/// Eigen 3.4.0's divide-and-conquer method can go wrong on repeated singular values, and still
/// report success.
template <class T>
bool is_sound(const Eigen::BDCSVD<Matrix<T>>& svd, const Matrix<T>& matrix) {
  if (svd.info() != Eigen::Success) return false;
  const Eigen::VectorXd& values = svd.singularValues();
  const double size = matrix.stableNorm();
  const double tolerance =
      64 * std::numeric_limits<double>::epsilon() * std::sqrt(matrix.rows() + matrix.cols()) * size;
  if (!(std::fabs(values.stableNorm() - size) <= tolerance)) return false;
  if (!svd.computeU()) return true;
  using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
  const Vector probe = Eigen::ArrayXd::LinSpaced(matrix.cols(), 1, 1000)
                           .square()
                           .sin()
                           .matrix()
                           .normalized()
                           .template cast<T>();
  const Vector scaled =
      values.cwiseProduct(svd.matrixV().leftCols(values.size()).adjoint().lazyProduct(probe));
  return Vector(svd.matrixU().leftCols(values.size()).lazyProduct(scaled) -
                matrix.lazyProduct(probe))
             .stableNorm() <= tolerance;
}

template <class T>
std::vector<NodePtr> singular_factors_of(const NodePtr& matrix, Vectors vectors) {
  const Index rows = matrix->length(-2);
  const Index columns = matrix->length(-1);
  const Index count = std::min(rows, columns);
  MatrixWork plan{"a singular value decomposition", {{DType::float64, {count}}}, 5};
  unsigned wanted = 0;
  if (vectors != Vectors::none) {
    const bool is_full = vectors == Vectors::full;
    wanted = is_full ? Eigen::ComputeFullU | Eigen::ComputeFullV
                     : Eigen::ComputeThinU | Eigen::ComputeThinV;
    plan.results.push_back({dtype_of<T>, {rows, is_full ? rows : count}});
    plan.results.push_back({dtype_of<T>, {is_full ? columns : count, columns}});
  }
  return map_matrices<Types<T>>(
      {matrix}, plan, [=](const Matrix<T>& given, const MatrixLane& lane) {
        const auto store = [&](const auto& svd) {
          lane.store(0, svd.singularValues());
          if (wanted == 0) return;
          lane.store(1, svd.matrixU());
          lane.store(2, svd.matrixV().adjoint());
        };
        if (count == 0) {
          lane.store(1, Matrix<T>::Identity(rows, vectors == Vectors::full ? rows : 0));
          return lane.store(2, Matrix<T>::Identity(columns, columns));
        }
        require_finite(given);
        if (const Eigen::BDCSVD<Matrix<T>> svd(given, wanted); is_sound(svd, given))
          return store(svd);
        store(Eigen::JacobiSVD<Matrix<T>>(given, wanted));
      });
}

extern template std::vector<NodePtr> singular_factors_of<Complex128>(const NodePtr&, Vectors);

}  // namespace ndc
