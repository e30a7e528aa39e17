#include "engine/interpreter/kinds/sparse_rules.h"

#include <algorithm>

#include "engine/algorithms/sparse/sparse_views.h"
#include "engine/graph/creation.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/types/casting.h"

namespace ndc::interpreter {
namespace {

Value as_given(const Argument& argument) { return argument.value; }

bool has_other_kind(const Request& request) {
  return std::any_of(
      request.arguments().begin(), request.arguments().end(),
      [](const Argument& argument) { return has_kind(without_kind<Sparse>(argument.value)); });
}

/// Dense parts become sparse.
std::optional<Value> joined_sparse(const Request& request) {
  const std::vector<Value> values = request.parts_to_join();
  const int ndim = values.empty() ? 0 : static_cast<int>(shape_in(values[0]).size());
  const auto is_unlike = [&](const Value& part) {
    return std::ssize(shape_in(part)) != ndim || (part.is<Sequence>() && has_kind(part));
  };
  if (ndim == 0 || std::any_of(values.begin(), values.end(), is_unlike)) return std::nullopt;
  const std::optional<Joining> how = request.joining(ndim, as_given);
  if (!how) return std::nullopt;
  std::vector<algorithms::SparseArray> parts;
  for (const Value& value : values) {
    const algorithms::SparseArray part = to_sparse(value);
    const DType dtype = request.given().dtype().value_or(part.values->dtype());
    if (request.given().has("casting"))
      require_cast(part.values->dtype(), dtype, request.given().casting());
    Shape shape;
    for (const int source : how->sources) shape.push_back(source < 0 ? 1 : part.shape[source]);
    parts.push_back(reshape(part.with_values(cast(part.values, dtype)), shape));
  }
  return sparse_value(concatenate(parts, how->axis));
}

}  // namespace

NodePtr zeros_as(const Value& array, const Shape& shape) {
  return zeros({to_array(array)->dtype(), shape});
}

Value on_empty_subject(const Request& request) {
  return request.with([&](const Argument& argument) {
    return &argument == &request.subject() ? zeros_as(argument.value, shape_in(argument.value))
                                           : argument.value;
  });
}

std::optional<Value> Sparse::answer(const Request& request) const {
  const Value& subject = request.subject().value;
  const auto plainly = [&] {
    return request.with(
        [&](const Argument& argument) { return without_kind<Sparse>(argument.value); });
  };
  if (has_other_kind(request) || request.given().has("out")) return std::nullopt;
  if (const auto own_rule = request.function().traits.sparse;
      own_rule != nullptr && (subject.kind() || request.method() == Method::product))
    return own_rule(request);
  switch (request.method()) {
    case Method::inspect: return plainly();
    case Method::call:
    case Method::call_on_first: return sparse_elementwise(request);
    case Method::compare_each:
    case Method::compare_whole: return sparse_comparison(request);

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
    case Method::reduce:
      return element_count(shape_in(subject)) == 0 ? std::optional(on_empty_subject(request))
                                                   : std::nullopt;
    case Method::subscript:
    case Method::take:
    case Method::split: return sparse_part(request);
    case Method::rearrange: {
      const std::optional<Selection> selection = request.rearrangement(as_given);
      return selection ? std::optional(sparse_selected(subject, *selection)) : std::nullopt;
    }

    default: return std::nullopt;
  }
}

}  // namespace ndc::interpreter
