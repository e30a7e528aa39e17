#include "engine/interpreter/kinds/named_call.h"

#include <algorithm>

#include "engine/graph/views.h"
#include "engine/interpreter/kinds/alignment.h"
#include "engine/interpreter/values/convert.h"

namespace ndc::interpreter {

NamedCall::NamedCall(const Request& request, Value subject)
    : request_(request),
      given_(request.given()),
      subject_(std::move(subject)),
      axes_(subject_.is<NodePtr>() ? axes_in(subject_) : NamedAxes()) {
  if (request.method() != Method::reduce && request.method() != Method::transform &&
      request.method() != Method::take)
    return;
  // An operand that lies along one named dimension implies that dimension as the axis.
  for (const Argument& argument : request.arguments()) {
    const Role role = given_.role_of(argument);
    const auto* named = kind_as<Named>(argument.value);
    if ((role != Role::along && role != Role::labels) || named == nullptr ||
        named->axes().size() != 1)
      continue;
    const std::optional<int> axis = find_axis(axes_, named->axes()[0].name);
    if (!axis) continue;
    if (given_.find("axis") == nullptr) {
      added_.push_back({"axis", integer(*axis)});
    } else if (chosen_axes() != Axes{*axis}) {
      throw Error("this lies along '{}', which is not the axis given", axes_[*axis].name)
          .at(argument.span);
    }
  }
}

Value NamedCall::prepared(const Argument& argument) const {
  const Value& value = argument.value;
  const Role role = given_.role_of(argument);
  if (role == Role::axis) return with_axis_numbers(value, axes_);
  if (kind_as<Named>(value) == nullptr || kind_as<Named>(subject_) == nullptr)
    return without_kind<Named>(value);
  switch (role) {
    case Role::aligned: return aligned_with(subject_, value);
    case Role::weights:
      return broadcast_to(to_array(aligned_with(subject_, value)), shape_in(subject_));
    case Role::along:
    case Role::labels: return in_subjects_order(matched_to(subject_, value));
    case Role::indices:
    case Role::part: return in_subjects_order(value);
    case Role::slices: {
      Axes unpaired;
      for (const int axis : chosen_axes()) {
        if (const std::optional<int> own = find_axis(axes_in(value), axes_[axis].name))
          unpaired.push_back(*own);
      }
      return in_subjects_order(matched_to(subject_, value, unpaired));
    }
    default: return without_kind<Named>(value);
  }
}

Value NamedCall::run_on_vector(const NodePtr& vector) const {
  return request_.with([&](const Argument& argument) -> Value {
    if (&argument == &request_.subject()) return vector;
    if (&argument == given_.find("out")) return None{};
    return &argument == given_.find("axis") ? integer(0) : without_kind<Named>(argument.value);
  });
}

Axes NamedCall::chosen_axes() const {
  const Value& given = added_.empty() ? given_.axis_value() : added_[0].value;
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

}  // namespace ndc::interpreter
