#include "engine/library/numpy/matrices.h"

#include "engine/algorithms/linalg/decompositions/decompositions.h"
#include "engine/algorithms/linalg/lapack/decompositions.h"
#include "engine/algorithms/linalg/products.h"
#include "engine/exec/configuration.h"
#include "engine/graph/creation.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"

namespace ndc::library {
namespace {

/// A short problem with the same solutions and singular values, from the QR decompositions of
/// blocks of rows (TSQR). `both` has the matrix, and after its `unknowns` columns the right sides.
NodePtr with_few_rows(NodePtr both, Index unknowns) {
  const Index width = both->length(1);
  const Index block = std::max(8 * width, exec::settings().tile_bytes / 32 / width);
  while (both->length(0) >= 2 * block) {
    const Index whole = both->length(0) / block * block;
    const NodePtr triangles =
        qr_factors(reshape(slice_along(both, 0, 0, whole), {-1, block, width}), Vectors::none)[0];
    both = concatenate({reshape(slice_along(triangles, 1, 0, unknowns), {-1, width}),
                        slice_along(both, 0, whole, both->length(0))},
                       0);
  }
  return both;
}

/// The singular values, and the solution for each column of `right`.
std::vector<NodePtr> fitted_columns(NodePtr matrix, NodePtr right, double cutoff) {
  const Index unknowns = matrix->length(1);
  const Index width = unknowns + right->length(1);
  // Many right sides would make each decomposition much wider.
  if (unknowns > 0 && width <= 2 * unknowns + 16 && matrix->length(0) >= 16 * width) {
    const NodePtr both =
        with_few_rows(in_double_precision(concatenate({matrix, right}, 1)), unknowns);
    if (both->length(0) < matrix->length(0)) {
      matrix = slice_along(both, 1, 0, unknowns);
      right = slice_along(both, 1, unknowns, width);
    }
  }
  if (cutoff > 0 && cutoff < 1 && lapack::can_count(right) && lapack::suits(matrix))
    return lapack::least_squares(matrix, right, cutoff);
  const std::vector<NodePtr> factors = singular_factors(matrix, Vectors::thin);
  return {factors[0],
          matmul(adjoint(factors[2]), expand_dims(inverted_above(factors[0], cutoff), 1) *
                                          matmul(adjoint(factors[1]), right))};
}

}  // namespace

NodePtr matrices_argument(const Arguments& given) {
  NodePtr matrix = given.array_of_ndim({}, 2);
  if (matrix->dtype() == DType::float16)
    throw given.error({}, "{} is not defined for float16", given.function_name())
        .hint("convert it with astype(float32)");
  return cast(matrix, computed_as(matrix->dtype()));
}

NodePtr square_matrices_argument(const Arguments& given) {
  NodePtr matrix = matrices_argument(given);
  if (matrix->length(-1) != matrix->length(-2))
    throw given
        .error({}, "{} needs a square matrix, but this has shape {}", given.function_name(),
               matrix->shape())
        .as(ExceptionClass::linalg_error);
  return matrix;
}

NodePtr in_precision_of(DType dtype, const NodePtr& result) {
  if (real_part_of(dtype) != DType::float32) return result;
  return cast(result, is_complex(result->dtype()) ? DType::complex64 : DType::float32);
}

NodePtr adjoint(const NodePtr& matrix) { return conjugated(swap_axes(matrix, -1, -2)); }

double epsilon_of(DType dtype) {
  return to_real(each("spacing", constant(1.0, real_part_of(inexact_dtype(dtype)))));
}

NodePtr triangular_factor(const NodePtr& matrix) {
  return qr_factors(with_few_rows(matrix, matrix->length(1)), Vectors::none)[0];
}

LeastSquares least_squares(const NodePtr& matrix, const NodePtr& right, double cutoff) {
  if (matrix->length(0) != right->length(0))
    throw Error("a matrix of shape {} does not fit a right side of shape {}", matrix->shape(),
                right->shape());
  const NodePtr columns = right->ndim() == 1 ? expand_dims(right, 1) : right;
  const std::vector<NodePtr> fit = fitted_columns(matrix, columns, cutoff);
  const NodePtr& solution = fit[1];
  const NodePtr rank =
      reduce_sum(not_equal(inverted_above(fit[0], cutoff), 0), {.dtype = DType::int32});
  const bool has_residuals =
      matrix->length(0) > matrix->length(1) && read_index(rank) == matrix->length(1);
  return {right->ndim() == 1 ? flattened(solution) : solution,
          has_residuals
              ? reduce_sum(squared_magnitude(columns - matmul(matrix, solution)), along(0))
              : zeros({DType::float64, {0}}),
          rank, fit[0]};
}

NodePtr inverted_above(const NodePtr& singular_values, const Term& cutoff) {
  return where(less(cutoff * slice_along(singular_values, -1, 0, 1), singular_values),
               1 / singular_values, 0);
}

}  // namespace ndc::library
