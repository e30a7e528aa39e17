#pragma once

#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/kinds/coordinates.h"

namespace ndc::interpreter {

struct NamedAxis {
  std::string name = {};  ///< Empty if it has none.
  Coordinates coordinates = {};
};
using NamedAxes = std::vector<NamedAxis>;

/// An array with a name for at least one axis, and no name twice. It declines nothing: what has no
/// rule for names gives a plain result.
class Named final : public ArrayKind {
 public:
  explicit Named(NamedAxes axes) : axes_(std::move(axes)) {}

  const NamedAxes& axes() const { return axes_; }

  std::string_view name() const override { return "named"; }
  std::optional<Value> answer(const Request& request) const override;
  std::string summary() const override;
  StructurePtr structure() const override;

 private:
  NamedAxes axes_;
};

/// A name that comes twice is dropped, since it could align with either. Anything but a plain array
/// with that many axes stays as it is.
Value with_axes(const Value& array, NamedAxes axes);

Value named_value(const SourcePtr& source, const std::vector<Dimension>& dimensions);

/// Without names for any other array.
NamedAxes axes_in(const Value& array);

Strings names_of(const NamedAxes& axes);

/// "(time, lat, _)".
std::string names_text(const NamedAxes& axes);

std::optional<int> find_axis(const NamedAxes& axes, const std::string& name);

/// Throws, listing the names, if there is none such.
int axis_named(const NamedAxes& axes, const std::string& name);

/// The value, with a number for each string in it.
Value with_axis_numbers(const Value& value, const NamedAxes& axes);

NamedAxes selected_axes(const NamedAxes& axes, const Selection& selection);

}  // namespace ndc::interpreter
