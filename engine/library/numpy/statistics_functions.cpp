#include <algorithm>
#include <numeric>

#include "engine/algorithms/linalg/products.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"
#include "engine/library/table.h"
#include "engine/library/xarray/spellings.h"

namespace ndc::library {
namespace {

NodePtr weights_for(const Arguments& given, const NodePtr& array) {
  NodePtr weights = given.array("weights");
  if (weights->shape() == array->shape()) return weights;
  const Axes axes = given.axes(array);
  if (!given.has("axis") || weights->shape() != permuted(array->shape(), axes)) {
    throw given
        .error("weights", "weights of shape {} do not fit an array of shape {}", weights->shape(),
               array->shape())
        .hint("they need its shape, or that of the axes named by axis=");
  }
  std::vector<Index> ascending(axes.size());
  std::iota(ascending.begin(), ascending.end(), 0);
  std::sort(ascending.begin(), ascending.end(),
            [&](Index left, Index right) { return axes[left] < axes[right]; });
  Shape shape(array->ndim(), 1);
  for (const int axis : axes) shape[axis] = array->length(axis);
  return broadcast_to(reshape(transpose(weights, ascending), shape), array->shape());
}

Value average(const Arguments& given) {
  const NodePtr array = given.array();
  const ReduceOptions options = reduce_options(given);
  NodePtr result = reduce_mean(array, options);
  NodePtr total =
      full(result->type(), Int128{element_count(permuted(array->shape(), given.axes(array)))});
  if (given.has("weights")) {
    NodePtr weights = weights_for(given, array);
    weights = cast(weights, promote(result->dtype(), weights->dtype()));
    total = reduce_sum(weights, options);
    result = reduce_sum(array * weights, options) / total;
    if (exec::holds_anywhere(equal(total, 0)))
      throw given.error("weights", "the weights add up to zero")
          .as(ExceptionClass::zero_division_error);
  }
  return given.flag("returned") ? tuple_of({result, total}) : result;
}

/// A row for each variable, and a column for each observation.
NodePtr observations(const Arguments& given) {
  std::vector<NodePtr> parts;
  for (const std::string_view name : {"", "y"}) {
    if (name == "y" && !given.has(name)) continue;
    const NodePtr part = given.array_of_ndim(name, 0, 2);
    parts.push_back(part->ndim() == 2 && !given.flag("rowvar") ? transpose(part)
                                                               : with_ndim(part, 2));
  }
  if (parts.front()->length(1) != parts.back()->length(1))
    throw given.error("y", "y has {}, but the first array has {}",
                      counted(parts.back()->length(1), "observation"), parts.front()->length(1));
  const NodePtr all = concatenate(std::move(parts), 0);
  return given.dtype() ? cast(all, *given.dtype()) : in_double_precision(all);
}

NodePtr observation_weights(const Arguments& given, std::string_view name, Index count) {
  if (!given.has(name)) return nullptr;
  NodePtr weights = given.array(name, DType::float64);
  if (weights->shape() != Shape{count})
    throw given.error(name, "there are {}, but {} has shape {}", counted(count, "observation"),
                      name, weights->shape());
  if (exec::holds_anywhere(less(weights, 0)))
    throw given.error(name, "a weight cannot be negative");
  if (name == "fweights" && exec::holds_anywhere(weights % 1))
    throw given.error(name, "frequencies must be whole numbers");
  return weights;
}

NodePtr covariance(const Arguments& given) {
  const NodePtr x = observations(given);
  const Index count = x->length(1);
  const Index ddof = given.optional("ddof", to_index).value_or(given.flag("bias") ? 0 : 1);
  const NodePtr frequencies = observation_weights(given, "fweights", count);
  const NodePtr reliabilities = observation_weights(given, "aweights", count);
  if (!frequencies && !reliabilities) {
    const NodePtr centred = x - reduce_mean(x, along(1, true));
    return matmul(centred, transpose(conjugated(centred))) / std::max<Index>(count - ddof, 0);
  }
  const NodePtr weights = frequencies && reliabilities ? frequencies * reliabilities
                          : frequencies                ? frequencies
                                                       : reliabilities;
  const NodePtr total = reduce_sum(weights, {});
  const NodePtr centred = x - reduce_sum(x * weights, along(1, true)) / total;
  const NodePtr freedom =
      total -
      ddof * (reliabilities ? Term(reduce_sum(weights * reliabilities, {}) / total) : Term(1));
  return cast(
      matmul(centred, transpose(conjugated(centred * weights))) / each("maximum", freedom, 0),
      x->dtype());
}

Value scalar_if_lone(const NodePtr& matrix) {
  return matrix->size() == 1 ? reshape(matrix, {}) : matrix;
}

Value corrcoef(const Arguments& given) {
  const NodePtr matrix = covariance(given);
  const NodePtr deviations = each("sqrt", each("real", diagonal_of(matrix, 0, 0, 1)));
  const NodePtr ratios = matrix / expand_dims(deviations, 1) / deviations;
  const auto bounded = [&](std::string_view part) { return clipped(each(part, ratios), -1, 1); };
  return scalar_if_lone(is_complex(ratios->dtype()) ? complex_from(bounded("real"), bounded("imag"))
                                                    : bounded("real"));
}

Axes free_in_covariance(const Arguments& given, std::size_t /*operand*/, int ndim) {
  return ndim < 2 ? Axes() : Axes{given.flag("rowvar") ? 0 : 1};
}

}  // namespace

Builtins statistics_functions() {
  return {
      {"average", "a, axis=None, weights:weights=None, returned=False, *, keepdims=False",
       "The weighted mean, and with `returned` the sum of the weights too.",
       "average([1, 5], weights=[3, 1])", average, Method::reduce, Traits{.is_average = true}},
      {"cov",
       "m:paired, y:paired=None, rowvar=True, bias=False, ddof=None, fweights:paired=None, "
       "aweights:paired=None, *, dtype=None",
       "The covariance matrix. Each row is a variable.", "cov([1, 2, 3], [2, 4, 6])",
       [](const Arguments& given) { return scalar_if_lone(covariance(given)); }, Method::opaque,
       Traits{.free_axes = free_in_covariance, .is_xarray_call = names_dimension_first}},
      {"corrcoef", "x:paired, y:paired=None, rowvar=True, *, dtype=None",
       "The matrix of Pearson's correlations. Each row is a variable.",
       "corrcoef([1, 2, 3], [6, 4, 2])", corrcoef, Method::opaque,
       Traits{.free_axes = free_in_covariance}},
  };
}

}  // namespace ndc::library
