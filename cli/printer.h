#pragma once

#include "cli/options.h"
#include "parser/text/value_text.h"

namespace ndc {

/// Writes values as text, in pieces of a good size.
class Printer {
 public:
  Printer(const PrintOptions& options, Emit destination);

  /// Python's `print`. A lone array or list of numbers is laid out in rows; among other values it
  /// stays on their line.
  void print(std::span<const Value> given, std::string_view separator, std::string_view end);

 private:
  /// Neither writes the last newline.
  void write_pretty(const NodePtr& array);
  void write_rows(const NodePtr& array);

  void write(std::string_view text);
  void flush();

  PrintOptions options_;
  Emit destination_;
  std::string pending_;
};

}  // namespace ndc
