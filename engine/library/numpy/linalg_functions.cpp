#include <algorithm>

#include "engine/algorithms/linalg/decompositions/decompositions.h"
#include "engine/algorithms/linalg/products.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/materialize.h"
#include "engine/graph/creation.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/numpy/matrices.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

Value results_of(const NodePtr& matrix, std::string_view fields, std::vector<NodePtr> results) {
  for (NodePtr& result : results) result = in_precision_of(matrix->dtype(), result);
  return results.size() == 1 ? results[0] : named_tuple({fields}, {results.begin(), results.end()});
}

DType solution_dtype(const NodePtr& matrix, const NodePtr& right) {
  return promote(inexact_dtype(matrix->dtype()), inexact_dtype(right->dtype()));
}

Value solve(const Arguments& given) {
  const NodePtr matrix = square_matrices_argument(given);
  const NodePtr right = given.array_of_ndim("b", 1);
  const bool is_vector = right->ndim() == 1;
  if (right->length(is_vector ? -1 : -2) != matrix->length(-1))
    throw Error("a matrix of shape {} does not fit a right side of shape {}", matrix->shape(),
                right->shape());
  const NodePtr solution = cast(solved(matrix, is_vector ? expand_dims(right, 1) : right),
                                solution_dtype(matrix, right));
  return is_vector ? subscript_axis(solution, -1, 0) : solution;
}

NodePtr inverse(const NodePtr& matrix) {
  return in_precision_of(matrix->dtype(), inverted(matrix));
}

/// A tensor as a matrix whose rows are its first `ndim` axes.
NodePtr as_square_matrix(const NodePtr& tensor, Index ndim) {
  const Shape& shape = tensor->shape();
  if (ndim > tensor->ndim()) throw Error("shape {} does not have {} axes", shape, ndim);
  const Index rows = element_count({shape.begin(), shape.begin() + ndim});
  if (Int128{rows} * rows != tensor->size())
    throw Error("the first {} axes of shape {} do not have as many elements as the others", ndim,
                shape);
  return reshape(tensor, {rows, rows});
}

Value tensorinv(const Arguments& given) {
  const NodePtr tensor = given.array();
  const NodePtr result = inverse(as_square_matrix(tensor, given.count("ind")));
  Shape shape = tensor->shape();
  std::rotate(shape.begin(), shape.begin() + given.count("ind"), shape.end());
  return reshape(result, shape);
}

Value tensorsolve(const Arguments& given) {
  const NodePtr tensor = given.array();
  const NodePtr right = given.array("b");
  const NodePtr solution =
      to_array(call(*find_function("linalg.solve"),
                    {{{}, as_square_matrix(tensor, right->ndim())}, {{}, flattened(right)}}));
  return reshape(solution, {tensor->shape().begin() + right->ndim(), tensor->shape().end()});
}

Value pinv(const Arguments& given) {
  const NodePtr matrix = matrices_argument(given);
  if (given.has("rcond") && given.has("rtol"))
    throw given.error("rtol", "rtol is another name for rcond; give only one");
  const Term cutoff =
      given.has("rcond") || given.has("rtol")
          ? Term(expand_dims(given.array(given.has("rcond") ? "rcond" : "rtol"), -1))
          : Term(1e-15);
  const std::vector<NodePtr> factors = singular_factors(matrix, Vectors::thin);
  return in_precision_of(
      matrix->dtype(),
      matmul(adjoint(factors[2]),
             expand_dims(inverted_above(factors[0], cutoff), -1) * adjoint(factors[1])));
}

Value slogdet(const Arguments& given) {
  const NodePtr matrix = square_matrices_argument(given);
  const NodePtr pivots = signed_pivots(matrix);
  return results_of(matrix, "sign logabsdet",
                    {reduce_prod(each("sign", pivots), along(-1)) + 0.0,
                     reduce_sum(each("log", each("absolute", pivots)), along(-1))});
}

Value lstsq(const Arguments& given) {
  matrices_argument(given);
  const NodePtr matrix = given.array_of_ndim("a", 2, 2);
  const NodePtr right = given.array_of_ndim("b", 1, 2);
  const DType dtype = solution_dtype(matrix, right);
  const double epsilon = epsilon_of(DType::float64);
  const double cutoff =
      given.optional("rcond", to_real)
          .value_or(epsilon * static_cast<double>(std::max(matrix->length(0), matrix->length(1))));
  const LeastSquares fit = least_squares(matrix, right, cutoff < 0 ? epsilon : cutoff);
  return tuple_of({cast(fit.solution, dtype), in_precision_of(dtype, fit.residuals), fit.rank,
                   in_precision_of(dtype, fit.singular_values)});
}

Value cholesky(const Arguments& given) {
  const NodePtr matrix = square_matrices_argument(given);
  return in_precision_of(matrix->dtype(), given.flag("upper")
                                              ? adjoint(cholesky_factor(adjoint(matrix)))
                                              : cholesky_factor(matrix));
}

Value qr(const Arguments& given) {
  const NodePtr matrix = matrices_argument(given);
  const std::vector<NodePtr> factors =
      qr_factors(matrix, static_cast<Vectors>(given.choice("mode", "r reduced complete")));
  return results_of(matrix, "Q R", {factors.rbegin(), factors.rend()});
}

Value svd(const Arguments& given) {
  const NodePtr matrix = matrices_argument(given);
  std::vector<NodePtr> factors =
      singular_factors(matrix, !given.flag("compute_uv")     ? Vectors::none
                               : given.flag("full_matrices") ? Vectors::full
                                                             : Vectors::thin);
  if (factors.size() > 1) std::swap(factors[0], factors[1]);
  return results_of(matrix, "U S Vh", factors);
}

Value eig(const Arguments& given, bool with_vectors) {
  const NodePtr matrix = square_matrices_argument(given);
  if (!given.has("UPLO"))
    return results_of(matrix, "eigenvalues eigenvectors", eigensystem(matrix, with_vectors));
  return results_of(
      matrix, "eigenvalues eigenvectors",
      hermitian_eigensystem(given.choice("UPLO", "L U l u") % 2 == 0 ? matrix : adjoint(matrix),
                            with_vectors));
}

Value matrix_rank(const Arguments& given) {
  if (given.array()->ndim() < 2) return integer(exec::holds_anywhere(given.array()));
  if (given.has("tol") && given.has("rtol"))
    throw given.error("rtol", "give tol or rtol, not both");
  const NodePtr matrix = matrices_argument(given);
  const NodePtr values = singular_factors(matrix, Vectors::none)[0];
  const Term relative =
      given.has("rtol")
          ? Term(expand_dims(given.array("rtol"), -1))
          : Term(epsilon_of(matrix->dtype()) *
                 static_cast<double>(std::max(matrix->length(-1), matrix->length(-2))));
  return reduce_sum(less(given.has("tol") ? expand_dims(given.array("tol"), -1)
                                          : relative * slice_along(values, -1, 0, 1),
                         values),
                    along(-1));
}

Value matrix_power(const Arguments& given) {
  NodePtr base = square_matrices_argument(given);
  const Index exponent = given.index("n");
  if (exponent == 0)
    return broadcast_to(identity_matrix(base->length(-1), base->dtype()), base->shape());
  if (exponent < 0) base = inverse(base);
  NodePtr result;
  for (Index left = exponent; left != 0; left /= 2, base = matmul(base, base)) {
    exec::limit_growth(base);
    if (left % 2 == 0) continue;
    result = result ? matmul(result, base) : base;
    exec::limit_growth(result);
  }
  return result;
}

Axes free_in_solve(const Arguments& /*given*/, std::size_t /*operand*/, int ndim) {
  return ndim < 2 ? Axes() : Axes{ndim - 1};
}

}  // namespace

Builtins linalg_functions() {
  return {
      {"linalg.solve", "a:paired, b:paired",
       "The x for which `a @ x` is `b`. A singular matrix is an error.",
       "linalg.solve([[2, 0], [0, 4]], [2, 2])", solve, Method::opaque,
       Traits{.free_axes = free_in_solve}},
      {"linalg.inv", "a", "The inverse. A singular matrix is an error.",
       "linalg.inv([[2, 1], [1, 1]])",
       [](const Arguments& given) { return inverse(square_matrices_argument(given)); }},
      {"linalg.pinv", "a, rcond:array=None, hermitian=False, *, rtol:array=None",
       "The pseudo-inverse. Singular values of up to 1e-15 of the largest count as 0.",
       "linalg.pinv([[1, 1]])", pinv},
      {"linalg.lstsq", "a:paired, b:paired, rcond=None",
       "The least-squares solution, its squared residuals, the rank and the singular values.",
       "linalg.lstsq([[0, 1], [1, 1], [2, 1]], [1, 3, 5])[0]", lstsq, Method::opaque,
       Traits{.free_axes = free_in_solve}},
      {"linalg.tensorinv", "a, ind=2", "The inverse for `tensordot` over `ind` axes.",
       "linalg.tensorinv(eye(4).reshape(4, 2, 2), 1).shape", tensorinv},
      {"linalg.tensorsolve", "a, b:array", "The x for which `tensordot(a, x, x.ndim)` is `b`.",
       "linalg.tensorsolve(eye(2).reshape(2, 1, 2), [3, 4])", tensorsolve},
      {"linalg.det", "a", "The determinant.", "linalg.det([[1, 2], [3, 4]])",
       [](const Arguments& given) {
         const NodePtr matrix = square_matrices_argument(given);
         return in_precision_of(matrix->dtype(),
                                reduce_prod(signed_pivots(matrix), along(-1)) + 0.0);
       }},
      {"linalg.slogdet", "a", "The determinant's `sign` and `logabsdet`, which does not overflow.",
       "linalg.slogdet([[1, 2], [3, 4]])", slogdet},
      {"linalg.cholesky", "a, *, upper=False",
       "The lower triangular L for which `L @ L.T.conj()` is a positive definite matrix.",
       "linalg.cholesky([[4, 2], [2, 10]])", cholesky},
      {"linalg.qr", "a, mode='reduced'",
       "Orthonormal `Q` and upper triangular `R`. The modes are reduced, complete and r.",
       "linalg.qr([[3, 1], [4, 2]]).R", qr},
      {"linalg.svd", "a, full_matrices=True, compute_uv=True, hermitian=False",
       "`U`, the singular values `S`, descending, and `Vh`.", "linalg.svd([[3, 0], [4, 5]]).S",
       svd},
      {"linalg.svdvals", "x", "The singular values, descending.",
       "linalg.svdvals([[0, 2], [3, 0]])", svd},
      {"linalg.eigh", "a, UPLO='L'",
       "The `eigenvalues`, ascending, and `eigenvectors`, as columns, of a Hermitian matrix, from "
       "one triangle.",
       "linalg.eigh([[2, 1], [1, 2]]).eigenvalues",
       [](const Arguments& given) { return eig(given, true); }},
      {"linalg.eigvalsh", "a, UPLO='L'", "The eigenvalues of a Hermitian matrix, ascending.",
       "linalg.eigvalsh([[2, 1], [1, 2]])",
       [](const Arguments& given) { return eig(given, false); }},
      {"linalg.eig", "a",
       "The complex `eigenvalues`, in no set order, and `eigenvectors`, as columns.",
       "linalg.eig([[1, 5], [0, 2]]).eigenvalues",
       [](const Arguments& given) { return eig(given, true); }},
      {"linalg.eigvals", "a", "The complex eigenvalues, in no set order.",
       "linalg.eigvals([[0, -1], [1, 0]])",
       [](const Arguments& given) { return eig(given, false); }},
      {"linalg.matrix_rank", "A, tol:array=None, hermitian=False, *, rtol:array=None",
       "How many singular values stand out from rounding error, or from a tolerance.",
       "linalg.matrix_rank([[1, 2], [2, 4]])", matrix_rank},
      {"linalg.matrix_power", "a, n", "A matrix to an integer power.",
       "linalg.matrix_power([[1, 1], [1, 0]], 10)", matrix_power},
  };
}

}  // namespace ndc::library
