#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "engine/core/error.h"
#include "parser/values/value.h"

namespace ndc {

/// One argument of a call, as written.
struct Argument {
  std::string_view keyword = {};  ///< Empty for a positional one.
  Value value;
  Span span = {};
};

class Arguments;

/// A function of the language. Every one is also a method of its first argument.
struct Builtin {
  std::string_view name;

  /// As in Python, without the defaults: `a, axis=, *, keepdims=` or `a, *shape`.
  std::string_view parameters;

  std::function<Value(const Arguments&)> run;

  /// Whether `x.name` calls it, without parentheses.
  bool is_attribute = false;

  /// What the name means where a dtype is expected, as `int` means int64.
  std::optional<DType> as_dtype = {};
};

/// The arguments of a call, matched with a function's parameters.
class Arguments {
 public:
  /// Throws if one is missing, unknown or given twice.
  Arguments(const Builtin& function, const std::vector<Argument>& given, const Span& span);

  /// Null if it was left out.
  const Argument* find(std::string_view parameter) const;

  /// None if it was left out.
  const Value& operator[](std::string_view parameter) const;

  /// `convert(value)`, with its errors pointing at the argument.
  template <class Convert>
  auto get(std::string_view parameter, Convert convert) const {
    const Argument* argument = find(parameter);
    return blaming(argument != nullptr ? argument->span : Span(),
                   [&] { return convert((*this)[parameter]); });
  }

  /// As get(), for a parameter that may be left out or None.
  template <class Convert>
  auto optional(std::string_view parameter, Convert convert) const {
    const bool absent = (*this)[parameter].template is<None>();
    return absent ? std::nullopt : std::optional(get(parameter, convert));
  }

  NodePtr array(std::string_view parameter) const;

  /// What a `*` parameter took.
  const std::vector<Value>& rest() const { return rest_; }

  /// The whole call.
  const Span& span() const { return span_; }

 private:
  std::vector<std::pair<std::string_view, const Argument*>> matched_;
  std::vector<Value> rest_;
  Span span_;
};

Value call(const Builtin& function, const std::vector<Argument>& given, const Span& span = {});

}  // namespace ndc
