#pragma once

#include "engine/algorithms/linalg/decompositions/decompositions.h"
#include "engine/algorithms/linalg/decompositions/matrix_lanes.h"

namespace ndc::algorithms {

/// A matrix is `u * values.asDiagonal() * v.adjoint()`.
template <class T>
struct Svd {
  Eigen::VectorXd values;
  Matrix<T> u;
  Matrix<T> v;
};

/// The matrix is finite, and not empty.
Svd<double> decomposed(const Matrix<double>& matrix, Vectors vectors);

}  // namespace ndc::algorithms
