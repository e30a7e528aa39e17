#include "engine/algorithms/linalg/decompositions/real_svd.h"

#include <Eigen/SVD>

#include <cmath>
#include <limits>

// Eigen 5 would rather have the wanted vectors as template arguments, which 3.4 does not take, and
// which would compile all of this three times.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace ndc::algorithms {
namespace {

/// Eigen 3.4.0's divide-and-conquer method can go wrong on repeated singular values, and still
/// report success.
bool is_sound(const Eigen::BDCSVD<Matrix<double>>& svd, const Matrix<double>& matrix) {
  if (svd.info() != Eigen::Success) return false;
  const Eigen::VectorXd& values = svd.singularValues();
  const double size = matrix.norm();
  const double tolerance =
      64 * std::numeric_limits<double>::epsilon() * std::sqrt(matrix.rows() + matrix.cols()) * size;
  if (!(std::fabs(values.norm() - size) <= tolerance)) return false;
  if (!svd.computeU()) return true;

  Eigen::VectorXd probe(matrix.cols());
  for (Index index = 0; index < probe.size(); ++index) probe[index] = std::sin(index * index + 1);
  Eigen::VectorXd missing = matrix * probe;
  for (Index index = 0; index < values.size(); ++index)
    missing -= svd.matrixU().col(index) * (values[index] * svd.matrixV().col(index).dot(probe));
  return missing.norm() <= tolerance * probe.norm();
}

}  // namespace

Svd<double> decomposed(const Matrix<double>& matrix, Vectors vectors) {
  const unsigned wanted = vectors == Vectors::full   ? Eigen::ComputeFullU | Eigen::ComputeFullV
                          : vectors == Vectors::thin ? Eigen::ComputeThinU | Eigen::ComputeThinV
                                                     : 0;
  const auto factors_of = [&](const auto& svd) {
    return wanted == 0 ? Svd<double>{svd.singularValues(), {}, {}}
                       : Svd<double>{svd.singularValues(), svd.matrixU(), svd.matrixV()};
  };
  if (const Eigen::BDCSVD<Matrix<double>> svd(matrix, wanted); is_sound(svd, matrix))
    return factors_of(svd);
  return factors_of(Eigen::JacobiSVD<Matrix<double>>(matrix, wanted));
}

}  // namespace ndc::algorithms
