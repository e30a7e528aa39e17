#include <cmath>

#include "engine/algorithms/linalg/decompositions/decompositions.h"
#include "engine/exec/small_arrays.h"
#include "engine/graph/creation.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/numpy/matrices.h"
#include "engine/library/scipy/sparse_reduction.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

NodePtr largest_of(const NodePtr& sizes, ReduceOptions options) {
  options.initial = Number(false);
  return reduce_max(sizes, options);
}

/// Of float64 or complex128.
NodePtr vector_norm(const NodePtr& x, double order, const ReduceOptions& options) {
  if (order == 2) return each("sqrt", reduce_sum(squared_magnitude(x), options));
  const NodePtr sizes = each("absolute", x);
  if (std::isinf(order)) return order > 0 ? largest_of(sizes, options) : reduce_min(sizes, options);
  if (order == 0) return in_double_precision(reduce_sum(not_equal(x, 0), options));
  return order == 1 ? reduce_sum(sizes, options)
                    : each("power", reduce_sum(each("power", sizes, order), options), 1 / order);
}

/// Over the last two axes.
NodePtr matrix_norm(const NodePtr& x, const Arguments& given, std::string_view parameter) {
  const bool is_named = given[parameter].is<std::string>();
  if (!given.has(parameter) || (is_named && given.choice(parameter, "fro nuc") == 0))
    return vector_norm(x, 2, {.axes = Shape{-2, -1}});
  if (is_named) return reduce_sum(singular_factors(x, Vectors::none)[0], along(-1));
  const double order = given.real(parameter);
  const double size = std::fabs(order);
  if (size != 1 && size != 2 && size != infinite)
    throw given.error(parameter, "a matrix has no norm of order {}", order)
        .hint("the orders are 'fro', 'nuc', 1, 2, inf and their negatives");
  const NodePtr sizes = size == 2 ? singular_factors(x, Vectors::none)[0]
                                  : vector_norm(x, 1, along(size == 1 ? -2 : -1));
  return order > 0 ? largest_of(sizes, along(-1)) : reduce_min(sizes, along(-1));
}

Value norm_along(const Arguments& given, const Axes& axes, bool is_of_matrices) {
  const NodePtr x = given.array();
  const NodePtr wide = in_double_precision(x);
  const ReduceOptions options{.axes = Shape(axes.begin(), axes.end()),
                              .keepdims = given.flag("keepdims")};
  NodePtr result;
  if (is_of_matrices) {
    const Axes others = other_axes(axes, x->ndim());
    result = matrix_norm(
        transpose(wide, followed_by({others.begin(), others.end()}, *options.axes)), given, "ord");
  } else {
    result = vector_norm(wide, given.optional("ord", to_real).value_or(2), options);
  }
  return reshape(cast(result, real_part_of(inexact_dtype(x->dtype()))),
                 reduced_shape(x->shape(), options));
}

Value norm(const Arguments& given) {
  if (given.size() == 1) {
    const NodePtr x = given.array();
    const NodePtr wide = in_double_precision(x);
    const NodePtr square = wide->ndim() == 1 ? exec::small_product(wide, wide) : nullptr;
    return cast(square ? each("sqrt", square) : vector_norm(wide, 2, {}),
                real_part_of(inexact_dtype(x->dtype())));
  }
  const Axes axes = given.axes(given.array());
  if (!given.has("ord") && !given.has("axis")) return norm_along(given, axes, false);
  if (axes.empty() || axes.size() > 2)
    throw Error("norm works along one or two axes, not {}", axes.size())
        .hint("choose them with axis=, or use linalg.vector_norm");
  return norm_along(given, axes, axes.size() == 2);
}

Value cond(const Arguments& given) {
  const NodePtr matrix = matrices_argument(given);
  if (matrix->length(-1) == 0 || matrix->length(-2) == 0)
    throw given.error({}, "an empty matrix has no condition number");
  const double order = given["p"].is<std::string>() ? 0 : given.optional("p", to_real).value_or(2);
  NodePtr ratio;
  if (std::fabs(order) == 2) {
    const NodePtr values = singular_factors(matrix, Vectors::none)[0];
    ratio = subscript_axis(values, -1, order > 0 ? 0 : -1) /
            subscript_axis(values, -1, order > 0 ? -1 : 0);
  } else {
    const NodePtr wide = in_double_precision(square_matrices_argument(given));
    const NodePtr identity = identity_matrix(wide->length(-1), DType::float64);
    const NodePtr is_singular = singularity(wide);
    const NodePtr inverse =
        inverted(where(expand_dims(expand_dims(is_singular, -1), -1), identity, wide));
    ratio = where(is_singular, infinite,
                  matrix_norm(wide, given, "p") * matrix_norm(inverse, given, "p"));
  }
  return in_precision_of(matrix->dtype(),
                         where(reduce_any(matrix, {.axes = Shape{-2, -1}}), ratio, infinite));
}

/// Declines an order that the zeros would count in, or that needs a decomposition.
NodePtr sparse_norm(const SparseReduction& call) {
  const SparseLanes& lanes = call.lanes;
  const bool is_of_vectors = call.given.axes(call.given.array()).size() == 1;
  const Value& order = call.given["ord"];
  if (order.is<None>() || (order.is<std::string>() && to_string(order) == "fro") ||
      (is_of_vectors && to_real(order) == 2))
    return each("sqrt", lanes.sum(squared_magnitude(in_double_precision(lanes.values()))));
  if (!is_of_vectors) return nullptr;
  const NodePtr sizes = each("absolute", in_double_precision(lanes.values()));
  const double power = to_real(order);
  if (power == infinite) return lanes.combined(ufunc_named("maximum"), sizes);
  return power > 0    ? each("power", lanes.sum(each("power", sizes, power)), 1 / power)
         : power == 0 ? call.count_nonzero()
                      : nullptr;
}

}  // namespace

Builtins norm_functions() {
  return {
      {"linalg.norm norm", "x, ord=None, axis=None, keepdims=False",
       "A vector norm along one axis, or a matrix norm along two. By default, the root of the sum "
       "of squares.",
       "linalg.norm([3, 4])", norm, Method::reduce,
       Traits{.sparse = reduce_sparse_by<sparse_norm>}},
      {"linalg.vector_norm", "x, *, axis=None, keepdims=False, ord=2",
       "A vector norm, along any axes.", "linalg.vector_norm([[3, -4]], ord=1)",
       [](const Arguments& given) { return norm_along(given, given.axes(given.array()), false); },
       Method::reduce},
      {"linalg.matrix_norm", "x, *, keepdims=False, ord='fro'",
       "A matrix norm, along the last two axes.", "linalg.matrix_norm([[1, 2], [3, 4]], ord=inf)",
       [](const Arguments& given) {
         return norm_along(given, normalize_axes({-2, -1}, given.array_of_ndim({}, 2)->ndim()),
                           true);
       }},
      {"linalg.cond", "x, p=None", "The condition number, in the 2-norm by default.",
       "linalg.cond([[4, 0], [0, 1]])", cond},
  };
}

}  // namespace ndc::library
