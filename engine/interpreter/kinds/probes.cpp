#include "engine/interpreter/kinds/probes.h"

#include <algorithm>

#include "engine/graph/creation.h"
#include "engine/graph/placement.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"

namespace ndc {
namespace {

bool joins_two_arguments(const Request& request) {
  return request.given().find("values") != nullptr;
}

}  // namespace

std::optional<Selection> rearrangement(const Request& request, const Prepare& prepare) {
  if (!request.subject().value.is<NodePtr>()) return std::nullopt;
  const Shape shape = to_array(request.subject().value)->shape();
  const auto on = [&](const NodePtr& model) {
    return request.with([&](const Argument& argument) {
      return &argument == &request.subject() ? model : prepare(argument);
    });
  };
  const int ndim = static_cast<int>(shape.size());
  if (request.method() == Method::squeeze) {
    on(zeros({DType::boolean, shape}));  // Throws for a bad axis.
    const Argument* given = request.given().has("axis") ? request.given().find("axis") : nullptr;
    std::vector<Subscript> subscripts(ndim, Slice{});
    for (const int axis :
         given != nullptr ? normalize_axes(to_indices(prepare(*given)), ndim) : c_order(ndim)) {
      if (shape[axis] == 1) subscripts[axis] = Index{0};
    }
    return selection_of(shape, subscripts);
  }
  if (request.given().find() == nullptr && request.arguments().size() > 1) return std::nullopt;

  // Each axis of the model has its own stride, by which it can be found again.
  const NodePtr model = as_new_array(zeros({DType::boolean, Shape(ndim, 2)}));
  const Strides before = placement_of(*model).strides;
  const NodePtr result = to_array(on(model));
  const Strides after = placement_of(*result).strides;
  Selection selection{result->shape(), std::vector<Selection::Part>(ndim)};
  for (int target = 0; target < result->ndim(); ++target) {
    if (result->shape()[target] == 1) continue;
    const Index axis =
        std::find(before.begin(), before.end(), std::abs(after[target])) - before.begin();
    selection.parts.at(axis) = {Slice{.step = after[target] < 0 ? -1 : 1}.within(shape[axis]),
                                target};
    selection.shape[target] = shape[axis];
  }
  return selection;
}

std::optional<Joining> joining(const Request& request, int ndim, const Prepare& prepare) {
  constexpr Index length = 3;
  const Value model = zeros({DType::boolean, Shape(ndim, length)});
  const Argument* out = request.given().find("out");
  const Shape shape =
      shape_in(joined_instead(request, {model, model}, [&](const Argument& argument) {
        return &argument == out ? None{} : prepare(argument);
      }));
  if (std::ssize(shape) < ndim) return std::nullopt;
  Joining found;
  int next = 0;
  for (const Index joined_length : shape) {
    if (joined_length % 2 == 0) found.axis = static_cast<int>(found.sources.size());
    found.sources.push_back(joined_length % length == 0 ? next++ : -1);
  }
  return found;
}

std::vector<Value> parts_to_join(const Request& request) {
  const Value& first = request.subject().value;
  if (joins_two_arguments(request)) return {first, request.given()["values"]};
  return items_of(first);
}

Value joined_instead(const Request& request, const std::vector<Value>& parts,
                     const Prepare& prepare) {
  return request.with([&](const Argument& argument) {
    if (&argument == &request.subject())
      return joins_two_arguments(request) ? parts[0] : list_of(parts);
    return &argument == request.given().find("values") ? parts[1] : prepare(argument);
  });
}

}  // namespace ndc
