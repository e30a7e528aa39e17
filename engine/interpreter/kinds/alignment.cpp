#include "engine/interpreter/kinds/alignment.h"

#include <algorithm>

#include "engine/base/warnings.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"

namespace ndc::interpreter {
namespace {

const NamedAxes& own_axes(const Value& named) { return kind_as<Named>(named)->axes(); }
const Shape& own_shape(const Value& named) { return (*named.as<NodePtr>())->shape(); }

bool has_names_of(const NamedAxes& axes, const NamedAxes& others) {
  return std::all_of(others.begin(), others.end(), [&](const NamedAxis& axis) {
    return axis.name.empty() || find_axis(axes, axis.name);
  });
}

void require_equal_lengths(const Value& first, const Value& second) {
  for (std::size_t axis = 0; axis < own_shape(first).size(); ++axis) {
    const std::string& name = own_axes(first)[axis].name;
    const std::optional<int> same = find_axis(own_axes(second), name);
    const Index length = own_shape(first)[axis];
    if (!same || length == 1 || own_shape(second)[*same] == 1 || own_shape(second)[*same] == length)
      continue;
    throw Error("the dimension '{}' has length {} in one operand and {} in another", name, length,
                own_shape(second)[*same])
        .hint(
            "select the same positions from both, as in x[{0}=isin(x.coord('{0}'), "
            "y.coord('{0}'))]",
            name);
  }
}

}  // namespace

Alignment::Alignment(const std::vector<Value>& operands) : operands_(operands) {
  std::copy_if(operands.begin(), operands.end(), std::back_inserter(named_), kind_as<Named>);
  if (named_.empty()) return;
  const auto has_all = [&](const Value& one) {
    return std::all_of(named_.begin(), named_.end(), [&](const Value& other) {
      return has_names_of(own_axes(one), own_axes(other));
    });
  };
  const auto widest = std::find_if(named_.begin(), named_.end(), has_all);
  axes_ = own_axes(widest != named_.end() && !in_python() ? *widest : named_.front());
  for (auto operand = named_.begin(); operand != named_.end(); ++operand) {
    for (auto earlier = named_.begin(); earlier != operand; ++earlier)
      require_equal_lengths(*earlier, *operand);
    const NamedAxes& own = own_axes(*operand);
    const Index shift = std::ssize(axes_) - std::ssize(own);
    for (Index axis = 0; axis < std::ssize(own); ++axis) {
      if (own[axis].name.empty() || find_axis(axes_, own[axis].name)) continue;
      const bool takes_place = axis + shift >= 0 && axes_[axis + shift].name.empty();
      (takes_place ? axes_[axis + shift] : axes_.emplace_back()) = own[axis];
    }
    if (own.size() > axes_.size()) axes_.insert(axes_.begin(), own.size() - axes_.size(), {});
  }
  checked_ndim(std::ssize(axes_));
  for (const Value& operand : named_) matched_.push_back(matcher_.matched(operand));
}

std::vector<int> Alignment::places_of(const Value& operand) const {
  const NamedAxes& own = own_axes(operand);
  std::vector<int> places;
  for (const NamedAxis& axis : own) places.push_back(find_axis(axes_, axis.name).value_or(-1));
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    if (!own[axis].name.empty()) continue;
    const auto place = static_cast<int>(axis + axes_.size() - own.size());
    if (!contains(places, place)) {
      places[axis] = place;
    } else if (own_shape(operand)[axis] != 1) {
      throw Error("dimensions {} do not align with {}: axis {} has no name, and its place is taken",
                  names_text(own), names_text(axes_), axis)
          .hint("name it with named(x, NAMES), or pair all by position with asarray(x)");
    }
  }
  return places;
}

Value Alignment::aligned(const Value& operand) const {
  if (kind_as<Named>(operand) == nullptr) return without_kind<Named>(operand);
  const auto own = std::ranges::find_if(named_, [&](const Value& other) {
    return other.kind() == operand.kind() && to_array(other) == to_array(operand);
  });
  const NodePtr array = to_array(own != named_.end() ? matched_[own - named_.begin()] : operand);
  Shape shape(axes_.size(), 1);
  IndexMap map;
  for (const int place : places_of(operand)) {
    const Index length = array->shape()[map.size()];
    map.push_back(AxisMap::along(place, length));
    if (place >= 0) shape[place] = length;
  }
  return view(array, std::move(shape), std::move(map));
}

void Alignment::warn_of_other_pairing() const {
  const Value* moved = nullptr;
  for (const Value& operand : named_) {
    const std::vector<int> places = places_of(operand);
    for (std::size_t axis = 0; axis < places.size(); ++axis) {
      if (own_shape(operand)[axis] > 1 && axes_.size() - places[axis] != places.size() - axis)
        moved = &operand;
    }
  }
  if (moved == nullptr || in_python() || !warns_at(CurrentSpan::get())) return;
  try {
    Shape shape;
    for (const Value& operand : operands_) shape = broadcast_shapes(shape, shape_in(operand));
  } catch (const Error&) {
    return;  // NumPy has no other answer.
  }
  const Value& other = moved != &named_.front() ? named_.front() : named_.back();
  warn(CurrentSpan::get(), [&] {
    return Error("dimensions {} are aligned with {} by name, where NumPy would pair other axes",
                 names_text(own_axes(*moved)), names_text(own_axes(other)))
        .hint(
            "to pair them by position, use asarray(x); to say that this is meant, line them up "
            "with transpose, keepdims=True or None");
  });
}

NamedAxes Alignment::axes_for(const Shape& shape) const {
  if (shape.size() < axes_.size()) return {};
  NamedAxes result(shape.size() - axes_.size());
  for (const NamedAxis& axis : axes_)
    result.push_back({axis.name, matcher_.common(axis.name, shape[result.size()])});
  return result;
}

Value aligned_with(const Value& target, const Value& value) {
  if (kind_as<Named>(target) == nullptr || kind_as<Named>(value) == nullptr)
    return without_kind<Named>(value);
  const Alignment alignment({target, value});
  // Leading axes without names are left to broadcasting.
  const Strings wanted = names_of(own_axes(target));
  const Strings& got = alignment.names();
  const auto fits = [](const std::string& own, const std::string& name) {
    return own.empty() || own == name;
  };
  if (!std::equal(wanted.rbegin(), wanted.rend(), got.rbegin(), fits) ||
      !joined({got.begin(), got.end() - std::ssize(wanted)}, "").empty()) {
    throw Error("dimensions {} do not fit into {}", names_text(own_axes(value)),
                names_text(own_axes(target)))
        .hint("to pair the axes by position, use asarray(x)");
  }
  alignment.warn_of_other_pairing();
  return alignment.aligned(value);
}

}  // namespace ndc::interpreter
