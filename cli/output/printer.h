#pragma once

#include "cli/options.h"
#include "engine/interpreter/text/value_text.h"

namespace ndc::cli {

/// How `pretty` spells the elements of arrays.
NumberStyle pretty_style(const PrintOptions& options);

/// Writes values as text, through a buffer.
class Printer {
 public:
  /// `options` must outlive it.
  Printer(const PrintOptions& options, Emit destination);

  /// Python's `print`. A lone array or list of numbers is laid out in rows; among other values it
  /// stays on their line.
  void print(std::span<const Value> given, std::string_view separator, std::string_view end);

  /// Prints a result. Unlike print(), it also gives a lone string the form of CSV or JSON.
  void show(const Value& value);

 private:
  /// Writes one value as the format has it. False if that was no text, so that no newline is due.
  bool write_alone(const Value& value);

  /// None of these writes the last newline.
  void write_pretty(const NodePtr& array);
  void write_rows(const NodePtr& array, const ElementText& element_text);
  void write_table(const GroupPtr& table);
  void write_csv(const Value& value);

  /// Holds the newline at its end back until more follows.
  void write_lines(std::string_view text);

  void write(std::string_view text);
  void flush();

  const PrintOptions& options_;
  Emit destination_;
  std::string pending_;
  bool owes_newline_ = false;
};

}  // namespace ndc::cli
