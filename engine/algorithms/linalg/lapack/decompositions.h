#pragma once

#include "engine/algorithms/linalg/decompositions/decompositions.h"

// The functions of decompositions/decompositions.h, for matrices that LAPACK suits.

namespace ndc::algorithms::lapack {

/// Whether these matrices are large enough to repay loading LAPACK, and it can take them.
bool suits(const NodePtr& matrix, Vectors vectors = Vectors::thin);

/// Whether LAPACK's integers can count the elements of these right sides.
bool can_count(const NodePtr& right);

NodePtr singularity(const NodePtr& matrix);
NodePtr solved(const NodePtr& matrix, const NodePtr& right);
NodePtr inverted(const NodePtr& matrix);
NodePtr signed_pivots(const NodePtr& matrix);
NodePtr cholesky_factor(const NodePtr& matrix);
std::vector<NodePtr> qr_factors(const NodePtr& matrix, Vectors vectors);
std::vector<NodePtr> singular_factors(const NodePtr& matrix, Vectors vectors);
std::vector<NodePtr> hermitian_eigensystem(const NodePtr& matrix, bool with_vectors);
std::vector<NodePtr> eigensystem(const NodePtr& matrix, bool with_vectors);

/// The singular values, and the least-squares solution for each column of `right`. Values of up to
/// `cutoff` times the largest count as 0, and that must be between 0 and 1.
std::vector<NodePtr> least_squares(const NodePtr& matrix, const NodePtr& right, double cutoff);

}  // namespace ndc::algorithms::lapack
