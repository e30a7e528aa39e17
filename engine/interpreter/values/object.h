#pragma once

#include "engine/interpreter/values/iteration.h"

namespace ndc::interpreter {

/// A value that the library defines, such as what `x.groupby(..)` gives. It never changes. Its
/// methods are the functions whose names begin with its type_name().
class Object {
 public:
  virtual ~Object() = default;

  virtual std::string_view type_name() const = 0;
  /// "a rolling window".
  virtual std::string description() const = 0;

  // Each of these gives nothing if the object has no such meaning.

  /// `object[key]`, or `object.key` for a string.
  virtual std::optional<Value> item(const Value& /*key*/) const { return std::nullopt; }
  virtual std::optional<Items> items() const { return std::nullopt; }
  /// An operator, of which it is the left operand or else the right one.
  virtual std::optional<Value> combined(std::string_view /*symbol*/, const Value& /*other*/,
                                        bool /*is_left*/) const {
    return std::nullopt;
  }
};

}  // namespace ndc::interpreter
