#include <algorithm>

#include "engine/algorithms/gather/masks.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/kinds/sparse.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

/// How far above the diagonal each element is.
NodePtr heights(Index rows, Index columns) {
  return counting(columns) - expand_dims(counting(rows), 1);
}

NodePtr heights(const Arguments& given, std::string_view columns) {
  return heights(given.count({}), given.count(given.has(columns) ? columns : ""));
}

NodePtr triangle(const NodePtr& heights, const Arguments& given, bool lower) {
  return lower ? less_equal(heights, given.index("k")) : less_equal(given.index("k"), heights);
}

Value triangle_of(const Arguments& given, bool lower) {
  const NodePtr array = given.array_of_ndim({}, 1);
  return where(triangle(heights(array->length(array->ndim() == 1 ? -1 : -2), array->length(-1)),
                        given, lower),
               array, constant(false, array->dtype()));
}

Value triangle_indices_from(const Arguments& given, bool lower) {
  const NodePtr array = given.array_of_ndim({}, 2, 2);
  return tuple_of_arrays(
      nonzero(triangle(heights(array->length(0), array->length(1)), given, lower)));
}

Value eye(const Arguments& given) {
  return copy_in_order(given,
                       cast(equal(heights(given, "M"), given.optional("k", to_index).value_or(0)),
                            given.dtype().value_or(DType::float64)));
}

NodePtr diagonal_matrix(const NodePtr& values, Index offset) {
  const NodePtr by_column =
      zero_padded(values, 0, std::max<Index>(offset, 0), std::max<Index>(-offset, 0));
  return where(equal(heights(by_column->size(), by_column->size()), offset), by_column,
               constant(false, values->dtype()));
}

Value diag(const Arguments& given) {
  const NodePtr array = given.array_of_ndim({}, 1, 2);
  return array->ndim() == 1 ? diagonal_matrix(array, given.index("k"))
                            : diagonal_of(array, given.index("k"), 0, 1);
}

NodePtr diagonal(const Arguments& given) {
  const NodePtr array = given.array_of_ndim({}, 2);
  return diagonal_of(array, given.index("offset"), given.axis(array, "axis1"),
                     given.axis(array, "axis2"));
}

Value trace(const Arguments& given) {
  return reduce_sum(widened_for_out(given, diagonal(given)),
                    {.axes = Shape{-1}, .dtype = given.dtype()});
}

Value diagonal_indices(Index length, Index ndim) {
  return tuple_of_arrays(std::vector(checked_ndim(ndim), counting(length)));
}

Value vander(const Arguments& given) {
  const NodePtr x = given.array_of_ndim({}, 1, 1);
  const NodePtr powers = vandermonde(x, given.has("N") ? given.count("N") : x->size());
  return given.flag("increasing") ? reversed_along(powers, 1) : powers;
}

template <bool Lower>
std::optional<Value> sparse_triangle(const Request& request) {
  const Value& subject = request.subject().value;
  if (shape_in(subject).size() < 2) return std::nullopt;
  const SparseArray array = to_sparse(subject);
  return sparse_value(entries_where(
      array, triangle(array.positions.back() - array.positions.end()[-2], request.given(), Lower)));
}

/// The diagonal of a sparse matrix. Nothing for another number of axes, or if axes are given.
std::optional<SparseArray> stored_diagonal(const Request& request) {
  const Value& subject = request.subject().value;
  if (shape_in(subject).size() != 2 || !request.given().with_role(Role::axis).empty())
    return std::nullopt;
  const SparseArray matrix = to_sparse(subject);
  const Index offset =
      std::clamp(request.given().index("offset"), -matrix.shape[0], matrix.shape[1]);
  const SparseArray on_it =
      entries_where(matrix, equal(matrix.positions[1] - matrix.positions[0], offset));
  const Index length = std::min(matrix.shape[0] + std::min<Index>(offset, 0),
                                matrix.shape[1] - std::max<Index>(offset, 0));
  return SparseArray{
      {length}, {on_it.positions[offset < 0 ? 1 : 0]}, on_it.values, on_it.is_ordered};
}

std::optional<Value> sparse_diagonal(const Request& request) {
  const std::optional<SparseArray> entries = stored_diagonal(request);
  if (!entries) return std::nullopt;
  return dense_form(*entries);
}

std::optional<Value> sparse_trace(const Request& request) {
  const std::optional<SparseArray> entries = stored_diagonal(request);
  if (!entries) return std::nullopt;
  return reduce_sum(entries->values, {.dtype = request.given().dtype()});
}

bool has_fewer_axes(const Builtin& /*function*/, const Node& array, const Node& result) {
  return result.ndim() < array.ndim();
}

}  // namespace

Builtins diagonal_functions() {
  return {
      {"eye", "N, M=None, k=0, dtype=float, order='C'",
       "Ones on the diagonal that is `k` above the main one, and zeros elsewhere.",
       "eye(2, 3, k=1)", eye},
      {"identity", "n, dtype=float", "The identity matrix.", "identity(2)", eye},
      {"tri", "N, M=None, k=0, dtype=float", "Ones on and below a diagonal, and zeros above it.",
       "tri(2, dtype=int)",
       [](const Arguments& given) {
         return cast(triangle(heights(given, "M"), given, true),
                     given.dtype().value_or(DType::float64));
       }},
      {"tril", "m, k=0", "Zeros in place of what is above a diagonal.", "tril([[1, 2], [3, 4]])",
       [](const Arguments& given) { return triangle_of(given, true); }, Method::accumulate,
       Traits{.sparse = sparse_triangle<true>}},
      {"triu", "m, k=0", "Zeros in place of what is below a diagonal.", "triu([[1, 2], [3, 4]])",
       [](const Arguments& given) { return triangle_of(given, false); }, Method::accumulate,
       Traits{.sparse = sparse_triangle<false>}},
      {"diag", "v, k=0", "A matrix with a vector on a diagonal, or that diagonal of a matrix.",
       "diag([1, 2])", diag, Method::opaque, Traits{.is_view = has_fewer_axes}},
      {"diagflat", "v, k=0", "A matrix with all the elements on a diagonal.",
       "diagflat([[1], [2]])",
       [](const Arguments& given) {
         return diagonal_matrix(flattened(given.array()), given.index("k"));
       }},
      {"diagonal", "a, offset=0, axis1:axis=0, axis2:axis=1",
       "A diagonal of two axes, which becomes the last axis.", "diagonal([[1, 2], [3, 4]])",
       diagonal, Method::opaque, Traits{.sparse = sparse_diagonal, .is_view = has_fewer_axes}},
      {"trace", "a, offset=0, axis1:axis=0, axis2:axis=1, dtype=None, out=None",
       "The sum of a diagonal.", "trace([[1, 2], [3, 4]])", trace, Method::opaque,
       Traits{.sparse = sparse_trace}},
      {"linalg.diagonal", "x, *, offset=0, axis1:axis=-2, axis2:axis=-1",
       "`diagonal`, of the last two axes.", "linalg.diagonal([[[1, 2], [3, 4]]])", diagonal,
       Method::opaque, Traits{.is_view = has_fewer_axes}},
      {"linalg.trace", "x, *, offset=0, axis1:axis=-2, axis2:axis=-1, dtype=None",
       "`trace`, of the last two axes.", "linalg.trace([[[1, 2], [3, 4]]])", trace},
      {"tril_indices", "n, k=0, m=None", "The rows and columns of a lower triangle.",
       "tril_indices(2)",
       [](const Arguments& given) {
         return tuple_of_arrays(nonzero(triangle(heights(given, "m"), given, true)));
       }},
      {"triu_indices", "n, k=0, m=None", "The rows and columns of an upper triangle.",
       "triu_indices(3, 1)",
       [](const Arguments& given) {
         return tuple_of_arrays(nonzero(triangle(heights(given, "m"), given, false)));
       }},
      {"tril_indices_from", "arr, k=0", "`tril_indices` for the shape of a matrix.",
       "tril_indices_from(eye(2))",
       [](const Arguments& given) { return triangle_indices_from(given, true); }, Method::inspect},
      {"triu_indices_from", "arr, k=0", "`triu_indices` for the shape of a matrix.",
       "triu_indices_from(eye(2))",
       [](const Arguments& given) { return triangle_indices_from(given, false); }, Method::inspect},
      {"mask_indices", "n, mask_func, k=0",
       "The rows and columns that a function such as `triu` keeps.", "mask_indices(3, triu, 1)",
       [](const Arguments& given) {
         const NodePtr ones = full({DType::int64, Shape(2, given.count("n"))}, true);
         return tuple_of_arrays(
             nonzero(to_array(call_value(given["mask_func"], {{{}, ones}, {{}, given["k"]}}))));
       }},
      {"diag_indices", "n, ndim=2", "The indices of the main diagonal.", "diag_indices(2)",
       [](const Arguments& given) {
         return diagonal_indices(given.count("n"), given.count("ndim"));
       }},
      {"diag_indices_from", "arr", "`diag_indices` for the shape of an array.",
       "diag_indices_from(eye(2))",
       [](const Arguments& given) {
         const NodePtr array = given.array_of_ndim({}, 2);
         if (array->shape() != Shape(array->ndim(), array->length(0)))
           throw given.error({}, "the lengths of shape {} are not all equal", array->shape());
         return diagonal_indices(array->length(0), array->ndim());
       },
       Method::inspect},
      {"vander", "x, N=None, increasing=False", "Columns of powers of x, from N - 1 down to 0.",
       "vander([2, 3], 3)", vander},
  };
}

}  // namespace ndc::library
