#include "engine/interpreter/kinds/named_call.h"

#include <algorithm>

#include "engine/graph/views.h"
#include "engine/interpreter/kinds/alignment.h"
#include "engine/interpreter/values/convert.h"

namespace ndc {

NamedCall::NamedCall(const Request& request, Value subject)
    : request_(request),
      given_(request.given()),
      subject_(std::move(subject)),
      axes_(subject_.is<NodePtr>() ? axes_in(subject_) : NamedAxes()) {
  if (request.method() != Method::reduce && request.method() != Method::transform &&
      request.method() != Method::take)
    return;
  // One value for each position along a dimension can only be meant for that one.
  for (const std::string_view parameter : {"labels", "condition", "repeats", "x"}) {
    const auto* named = kind_as<Named>(given_[parameter]);
    if (named == nullptr || named->axes().size() != 1 ||
        given_.find(parameter) == &request.subject())
      continue;
    const std::optional<int> axis = find_axis(axes_, named->axes()[0].name);
    if (!axis) continue;
    if (given_.find("axis") == nullptr) {
      added_.push_back({"axis", integer(*axis)});
    } else if (chosen_axes() != Axes{*axis}) {
      throw given_.error(parameter, "this lies along '{}', which is not the axis given",
                         axes_[*axis].name);
    }
  }
}

Value NamedCall::prepared(const Argument& argument) const {
  const Value& value = argument.value;
  const auto is_any_of = [&](std::initializer_list<std::string_view> parameters) {
    return std::any_of(parameters.begin(), parameters.end(),
                       [&](std::string_view name) { return given_.find(name) == &argument; });
  };
  if (is_any_of({"axis", "axes", "axis1", "axis2", "source", "destination"}) ||
      (request_.method() == Method::permute && value.is<std::string>()))
    return with_axis_numbers(value, axes_);
  if (kind_as<Named>(value) == nullptr || kind_as<Named>(subject_) == nullptr ||
      request_.method() == Method::opaque)
    return without_kind<Named>(value);
  if (is_any_of({"weights"}))
    return broadcast_to(to_array(aligned_with(subject_, value)), shape_in(subject_));
  if (is_any_of({"where", "mean", "fill_value"})) return aligned_with(subject_, value);
  if (is_any_of({"labels", "condition", "repeats"}))
    return without_kind<Named>(matched_to(subject_, value));
  if (!is_any_of({"indices", "prepend", "append", "values", "x"}) ||
      &argument == &request_.subject())
    return without_kind<Named>(value);
  if (request_.method() == Method::join || request_.method() == Method::product ||
      request_.method() == Method::outer)
    return in_subjects_order(value);
  // Along the chosen axis, only `x` has a value for each of the subject's.
  Axes unpaired;
  for (const int axis : is_any_of({"x"})                    ? Axes()
                        : request_.method() == Method::take ? c_order(ndim())
                                                            : chosen_axes()) {
    if (const std::optional<int> own = find_axis(axes_in(value), axes_[axis].name))
      unpaired.push_back(*own);
  }
  return in_subjects_order(matched_to(subject_, value, unpaired));
}

Value NamedCall::run_on_vector(const NodePtr& vector) const {
  return request_.with([&](const Argument& argument) -> Value {
    if (&argument == &request_.subject()) return vector;
    if (&argument == given_.find("out")) return None{};
    return &argument == given_.find("axis") ? integer(0) : without_kind<Named>(argument.value);
  });
}

Axes NamedCall::chosen_axes() const {
  const Value& given =
      added_.empty() ? given_[given_.has("axes") ? "axes" : "axis"] : added_[0].value;
  return given.is<None>() ? c_order(ndim())
                          : normalize_axes(to_indices(with_axis_numbers(given, axes_)), ndim());
}

Value NamedCall::in_subjects_order(const Value& value) const {
  const NamedAxes own = axes_in(value);
  std::vector<Index> order;
  for (const NamedAxis& axis : axes_) {
    if (const std::optional<int> found = find_axis(own, axis.name)) order.push_back(*found);
  }
  if (order.size() != own.size() || order.empty()) return without_kind<Named>(value);
  if (own.size() == axes_.size() && shape_in(value) == shape_in(subject_) &&
      !std::is_sorted(order.begin(), order.end()))
    Alignment({subject_, value}).warn_of_other_pairing();
  return transpose(to_array(value), order);
}

}  // namespace ndc
