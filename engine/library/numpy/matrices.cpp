#include "engine/library/numpy/matrices.h"

#include "engine/algorithms/linalg/decompositions/decompositions.h"
#include "engine/algorithms/linalg/products.h"
#include "engine/graph/creation.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"

namespace ndc::library {

NodePtr matrices_argument(const Arguments& given) {
  NodePtr matrix = given.array_of_ndim({}, 2);
  if (matrix->dtype() == DType::float16)
    throw given.error({}, "{} is not defined for float16", given.function_name())
        .hint("convert it with astype(float32)");
  return matrix;
}

NodePtr square_matrices_argument(const Arguments& given) {
  NodePtr matrix = matrices_argument(given);
  if (matrix->length(-1) != matrix->length(-2))
    throw given.error({}, "{} needs a square matrix, but this has shape {}", given.function_name(),
                      matrix->shape());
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

LeastSquares least_squares(const NodePtr& matrix, const NodePtr& right, double cutoff) {
  if (matrix->length(0) != right->length(0))
    throw Error("a matrix of shape {} does not fit a right side of shape {}", matrix->shape(),
                right->shape());
  const NodePtr columns = right->ndim() == 1 ? expand_dims(right, 1) : right;
  const std::vector<NodePtr> factors = singular_factors(matrix, Vectors::thin);
  const NodePtr inverses = inverted_above(factors[0], cutoff);
  const NodePtr solution =
      matmul(adjoint(factors[2]), expand_dims(inverses, 1) * matmul(adjoint(factors[1]), columns));
  const NodePtr rank = reduce_sum(not_equal(inverses, 0), {.dtype = DType::int32});
  const bool has_residuals =
      matrix->length(0) > matrix->length(1) && read_index(rank) == matrix->length(1);
  return {right->ndim() == 1 ? flattened(solution) : solution,
          has_residuals
              ? reduce_sum(squared_magnitude(columns - matmul(matrix, solution)), along(0))
              : zeros({DType::float64, {0}}),
          rank, factors[0]};
}

NodePtr inverted_above(const NodePtr& singular_values, const Term& cutoff) {
  return where(less(cutoff * slice_along(singular_values, -1, 0, 1), singular_values),
               1 / singular_values, 0);
}

}  // namespace ndc::library
