#include "engine/interpreter/kinds/sparse_rules.h"

#include <algorithm>

#include "engine/algorithms/linalg/products.h"
#include "engine/algorithms/sparse/sparse_products.h"
#include "engine/algorithms/sparse/sparse_views.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/reductions.h"
#include "engine/graph/views.h"
#include "engine/interpreter/kinds/probes.h"
#include "engine/interpreter/values/convert.h"
#include "engine/types/casting.h"

namespace ndc {
namespace {

Value as_given(const Argument& argument) { return argument.value; }

bool has_other_kind(const Request& request) {
  return std::any_of(
      request.arguments().begin(), request.arguments().end(),
      [](const Argument& argument) { return has_kind(without_kind<Sparse>(argument.value)); });
}

/// The plain function on an array of the same shape, to check the arguments and find the new shape.
Shape shape_after(const Request& request) {
  return shape_in(request.with([&](const Argument& argument) -> Value {
    return &argument == &request.subject() ? zeros({DType::boolean, shape_in(argument.value)})
                                           : argument.value;
  }));
}

std::optional<Value> reshaped(const Request& request) {
  const Arguments& given = request.given();
  const Value& subject = request.subject().value;
  const Shape shape = shape_after(request);
  if (request.method() == Method::broadcast)
    return sparse_value(broadcast_to(to_sparse(subject), shape));
  if (shape.empty())
    return sparse_selected(
        subject, selection_of(shape_in(subject),
                              std::vector<Subscript>(shape_in(subject).size(), Index{0})));
  const Value& order = given.rest().size() == 1 && given.rest()[0].is<std::string>()
                           ? given.rest()[0]
                           : given["order"];
  if (order.is<None>() || to_string(order) == "C")
    return sparse_value(reshape(to_sparse(subject), shape));
  const auto reversed = [](const SparseArray& array) {
    return transpose(array, fortran_order(array.ndim()));
  };
  return sparse_value(
      reversed(reshape(reversed(to_sparse(subject)), {shape.rbegin(), shape.rend()})));
}

/// Dense parts become sparse.
std::optional<Value> joined_sparse(const Request& request) {
  const std::vector<Value> values = parts_to_join(request);
  const int ndim = values.empty() ? 0 : static_cast<int>(shape_in(values[0]).size());
  const auto is_unlike = [&](const Value& part) {
    return std::ssize(shape_in(part)) != ndim || (part.is<Sequence>() && has_kind(part));
  };
  if (ndim == 0 || std::any_of(values.begin(), values.end(), is_unlike)) return std::nullopt;
  const std::optional<Joining> how = joining(request, ndim, as_given);
  if (!how) return std::nullopt;
  std::vector<SparseArray> parts;
  for (const Value& value : values) {
    const SparseArray part = to_sparse(value);
    const DType dtype = request.given().dtype().value_or(part.values->dtype());
    if (request.given().has("casting"))
      require_cast(part.values->dtype(), dtype, request.given().casting());
    Shape shape;
    for (const int source : how->sources) shape.push_back(source < 0 ? 1 : part.shape[source]);
    parts.push_back(reshape(part.with_values(cast(part.values, dtype)), shape));
  }
  return sparse_value(concatenate(parts, how->axis));
}

std::optional<Value> product(const Request& request) {
  const Arguments& given = request.given();
  const bool is_dot = given.find("b") != nullptr;
  const Value& left = given[is_dot ? "a" : "x1"];
  const Value& right = given[is_dot ? "b" : "x2"];
  if (is_dot && (shape_in(left).empty() || shape_in(right).empty()))
    return call("multiply", {left, right});
  if ((is_dot && shape_in(right).size() > 2) || given.has("dtype") ||
      (!left.kind() && has_kind(left)) || (!right.kind() && has_kind(right)))
    return std::nullopt;
  require_lined_up(shape_in(left), shape_in(right));
  if (!right.kind()) return matmul(to_sparse(left), to_array(right));
  if (!left.kind()) return matmul(to_array(left), to_sparse(right));
  const SparseArray result = matmul(to_sparse(left), to_sparse(right));
  if (shape_in(left).size() > 1 || shape_in(right).size() > 1) return sparse_value(result);
  return reshape(dense_form(result), {});
}

/// The functions that no Method describes, and that need only the stored values.
std::optional<Value> special(const Request& request) {
  const std::string name = request.name();
  const Arguments& given = request.given();
  const Value& subject = request.subject().value;
  if (name == "nonzero" || name == "argwhere" || name == "flatnonzero") {
    const SparseArray all = in_c_order(to_sparse(subject));
    const SparseArray array = entries_where(all, all.values);
    return name == "nonzero"    ? tuple_of_arrays(array.positions)
           : name == "argwhere" ? stack(array.positions, 1)
                                : array.flat_positions();
  }
  if ((name == "triu" || name == "tril") && shape_in(subject).size() > 1) {
    const SparseArray array = to_sparse(subject);
    const NodePtr heights = array.positions.back() - array.positions.end()[-2];
    return sparse_value(entries_where(
        array, each(name == "triu" ? "greater_equal" : "less_equal", heights, given.index("k"))));
  }
  const bool is_of_matrix = shape_in(subject).size() == 2 && given.find("axis1") == nullptr &&
                            given.find("axis2") == nullptr;
  if ((name != "diagonal" && name != "trace") || !is_of_matrix) return std::nullopt;
  const SparseArray matrix = to_sparse(subject);
  const Index offset = std::clamp(given.index("offset"), -matrix.shape[0], matrix.shape[1]);
  const SparseArray on_it =
      entries_where(matrix, equal(matrix.positions[1] - matrix.positions[0], offset));
  if (name == "trace") return reduce_sum(on_it.values, {.dtype = given.dtype()});
  const Index length = std::min(matrix.shape[0] + std::min<Index>(offset, 0),
                                matrix.shape[1] - std::max<Index>(offset, 0));
  return dense_form(
      {{length}, {on_it.positions[offset < 0 ? 1 : 0]}, on_it.values, on_it.is_ordered});
}

}  // namespace

NodePtr zeros_as(const Value& array, const Shape& shape) {
  return zeros({to_array(array)->dtype(), shape});
}

std::optional<Value> Sparse::answer(const Request& request) const {
  const Value& subject = request.subject().value;
  const auto plainly = [&] {
    return request.with(
        [&](const Argument& argument) { return without_kind<Sparse>(argument.value); });
  };
  if (has_other_kind(request) || request.given().has("out")) return std::nullopt;
  switch (request.method()) {
    case Method::inspect: return plainly();
    case Method::call:
    case Method::call_on_first: return sparse_elementwise(request);
    case Method::compare_each:
    case Method::compare_whole: return sparse_comparison(request);
    case Method::product: return product(request);
    case Method::join: return joined_sparse(request);
    case Method::subscript:
    case Method::assign:
      // The dense array is at least as large as what indexes it, or goes into it.
      if (!subject.kind()) return plainly();
      break;
    default: break;
  }
  if (!subject.kind()) return std::nullopt;
  switch (request.method()) {
    case Method::reduce: return sparse_reduction(request);
    case Method::subscript:
    case Method::take:
    case Method::split: return sparse_part(request);
    case Method::reshape:
    case Method::broadcast: return reshaped(request);
    case Method::permute:
    case Method::squeeze: {
      const std::optional<Selection> selection = rearrangement(request, as_given);
      return selection ? std::optional(sparse_selected(subject, *selection)) : std::nullopt;
    }
    case Method::accumulate:
    case Method::opaque: return special(request);
    default: return std::nullopt;
  }
}

}  // namespace ndc
