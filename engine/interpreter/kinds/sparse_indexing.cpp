#include <algorithm>

#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/sparse/pairing.h"
#include "engine/algorithms/sparse/sparse_views.h"
#include "engine/graph/creation.h"
#include "engine/graph/views.h"
#include "engine/interpreter/kinds/sparse_rules.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/members.h"

namespace ndc::interpreter {
namespace {

/// The elements at positions that broadcast together, one array of them for each axis.
NodePtr elements_at_points(const algorithms::SparseArray& array, algorithms::Positions positions) {
  positions = broadcast_together(std::move(positions));
  const Shape shape = positions[0]->shape();
  for (NodePtr& along_axis : positions) along_axis = flattened(along_axis);
  const NodePtr count = zeros({DType::boolean, {element_count(shape)}});
  return reshape(algorithms::elements_at(array, {array.shape, std::move(positions), count, false}),
                 shape);
}

NodePtr positions_along(const NodePtr& indices, int axis, Index length) {
  if (indices->dtype() != DType::boolean)
    return algorithms::checked_positions(indices, axis, length);
  if (indices->shape() == Shape{length}) return algorithms::flat_nonzero(indices);
  throw Error("a mask of shape {} does not fit axis {}, which has length {}", indices->shape(),
              axis, length);
}

/// The axis that a slice among the subscripts gives a result of `ndim` axes.
int axis_of_item(const std::vector<Subscript>& subscripts, std::size_t item, int ndim) {
  const auto gives_axis = [](const Subscript& one) { return !std::holds_alternative<Index>(one); };
  const auto is_ellipsis = [](const Subscript& one) {
    return std::holds_alternative<Ellipsis>(one);
  };
  const auto own = subscripts.begin() + static_cast<Index>(item);
  return static_cast<int>(std::any_of(subscripts.begin(), own, is_ellipsis)
                              ? ndim - std::count_if(own, subscripts.end(), gives_axis)
                              : std::count_if(subscripts.begin(), own, gives_axis));
}

std::optional<Value> subscripted(const Value& subject, const Value& index) {
  const Shape shape = shape_in(subject);
  if (is_numeric(index) && !is_tuple(index) && shape.size() > 1 && shape_in(index) == shape &&
      to_array(index)->dtype() == DType::boolean) {
    const algorithms::SparseArray mask = algorithms::in_c_order(to_sparse(index));
    return algorithms::elements_at(to_sparse(subject),
                                   algorithms::entries_where(mask, mask.values));
  }
  // Each array stands for a whole axis at first.
  const std::vector<algorithms::Selector> selectors = to_selectors(index);
  std::vector<Subscript> subscripts;
  std::vector<std::size_t> arrays;
  std::vector<std::size_t> advanced;
  for (const algorithms::Selector& selector : selectors) {
    const auto* array = std::get_if<NodePtr>(&selector);
    if (array != nullptr && (*array)->dtype() == DType::boolean && (*array)->ndim() != 1)
      return std::nullopt;
    if (array != nullptr) arrays.push_back(subscripts.size());
    if (array != nullptr || std::holds_alternative<Index>(std::get<Subscript>(selector)))
      advanced.push_back(subscripts.size());
    subscripts.push_back(array != nullptr ? Slice{} : std::get<Subscript>(selector));
  }
  const Selection selection = selection_of(shape, subscripts);
  if (arrays.empty()) return sparse_selected(subject, selection);

  const algorithms::SparseArray part = algorithms::select(to_sparse(subject), selection);
  algorithms::Positions positions;
  Axes axes;
  for (const std::size_t item : arrays) {
    axes.push_back(axis_of_item(subscripts, item, part.ndim()));
    positions.push_back(
        positions_along(std::get<NodePtr>(selectors[item]), axes.back(), part.shape[axes.back()]));
  }
  if (std::ssize(axes) == part.ndim() && (arrays.size() > 1 || positions[0]->ndim() > 1))
    return elements_at_points(part, std::move(positions));
  if (arrays.size() > 1 || positions[0]->ndim() > 1) return std::nullopt;
  const algorithms::SparseArray taken = algorithms::take(part, axes[0], positions[0]);
  if (advanced.back() - advanced.front() + 1 == advanced.size()) return sparse_value(taken);
  // NumPy puts the axis first if an integer stands apart from the array.
  Axes order = other_axes(axes, taken.ndim());
  order.insert(order.begin(), axes[0]);
  return sparse_value(transpose(taken, order));
}

/// See Method::take for how the indices are found.
std::optional<Value> sparse_taken(const Request& request) {
  const Arguments& given = request.given();
  const Value& subject = request.subject().value;
  const Shape shape = shape_in(subject);
  if (!given.has("axis") && shape.size() > 1) return std::nullopt;
  const int axis = given.has("axis") ? given.axis(to_array(subject)) : 0;
  const Value indices = request.with([&](const Argument& argument) -> Value {
    if (&argument == &request.subject()) return counting(shape[axis]);
    return &argument == given.find("axis") ? integer(0) : argument.value;
  });
  if (indices.is<NodePtr>() && shape_in(indices).size() > 1) return std::nullopt;
  return with_each(indices, [&](const Value& positions) {
    std::vector<Value> index(axis, Slice{});
    index.push_back(positions);
    return subscript_of(subject, tuple_of(std::move(index)));
  });
}

}  // namespace

Value sparse_selected(const Value& array, const Selection& selection) {
  if (!selection.shape.empty())
    return sparse_value(algorithms::select(to_sparse(array), selection));
  const algorithms::SparseArray one = algorithms::select(to_sparse(array), {{1}, selection.parts});
  return one.count() > 0 ? reshape(one.values, {}) : zeros_as(array, {});
}

std::optional<Value> sparse_part(const Request& request) {
  return request.method() == Method::subscript
             ? subscripted(request.subject().value, request.given()["index"])
             : sparse_taken(request);
}

}  // namespace ndc::interpreter
