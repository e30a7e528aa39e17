#pragma once

#include "engine/interpreter/values/iteration.h"

namespace ndc::interpreter {

struct Argument;

/// A value that the library defines, such as what `x.groupby(..)` gives. None but an iterator ever
/// changes. Its methods are the functions whose names begin with its type_name().
class Object {
 public:
  virtual ~Object() = default;

  virtual std::string_view type_name() const = 0;
  /// "a rolling window".
  virtual std::string description() const = 0;

  /// One more than the depth_of() the values that it holds, if it holds any.
  virtual int depth() const { return 0; }

  /// What `str` gives, or with `is_quoted` what `repr` does.
  virtual std::string text(bool /*is_quoted*/) const { return description(); }

  // Each of these gives nothing if the object has no such meaning.

  /// `object[key]`, or `object.key` for a string.
  virtual std::optional<Value> item(const Value& /*key*/) const { return std::nullopt; }
  virtual std::optional<Items> items() const { return std::nullopt; }
  virtual std::optional<Value> called(const std::vector<Argument>& /*given*/) const {
    return std::nullopt;
  }
  /// An operator, of which it is the left operand or else the right one.
  virtual std::optional<Value> combined(std::string_view /*symbol*/, const Value& /*other*/,
                                        bool /*is_left*/) const {
    return std::nullopt;
  }
};

/// Null unless the value is such an Object.
template <class Kind>
const Kind* object_as(const Value& value) {
  const auto* object = value.as<ObjectPtr>();
  return object != nullptr ? dynamic_cast<const Kind*>(object->get()) : nullptr;
}

}  // namespace ndc::interpreter
