#pragma once

#include "engine/interpreter/calls/builtin.h"

// Python's two older ways to format, both of which come down to format_value().

namespace ndc::interpreter {

/// A format for `%`, such as `%-8s %6.2f`.
class PercentFormat {
 public:
  /// One conversion, and the text before it.
  struct Field {
    std::string before;
    std::optional<std::string> key = {};
    std::string flags = {};
    std::string width = {};                     ///< Digits, or `*`.
    std::optional<std::string> precision = {};  ///< The same.
    char type = 0;

    /// Neither the width nor the precision may be `*`.
    std::string text_of(const Value& value) const;
  };

  explicit PercentFormat(std::string_view pattern);

  const std::vector<Field>& fields() const { return fields_; }
  /// The text after the last field.
  const std::string& end() const { return end_; }

 private:
  std::vector<Field> fields_;
  std::string end_;
};

/// `pattern % values`.
std::string percent_formatted(std::string_view pattern, const Value& values);

/// `pattern.format(..)`, whose `*` and `**` parameters have the values.
std::string brace_formatted(std::string_view pattern, const Arguments& given);

}  // namespace ndc::interpreter
