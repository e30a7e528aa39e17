#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace ndc {

/// Python's classes of exceptions, which decide what an `except` clause catches.
enum class ExceptionClass : std::uint8_t {
  /// For what only ndc refuses. Python would have gone on, so no clause may catch it.
  none,
  base_exception,
  system_exit,
  keyboard_interrupt,
  exception,
  arithmetic_error,
  floating_point_error,
  overflow_error,
  zero_division_error,
  assertion_error,
  attribute_error,
  eof_error,
  import_error,
  module_not_found_error,
  lookup_error,
  index_error,
  key_error,
  memory_error,
  name_error,
  os_error,
  file_exists_error,
  file_not_found_error,
  is_a_directory_error,
  not_a_directory_error,
  permission_error,
  timeout_error,
  runtime_error,
  not_implemented_error,
  stop_iteration,
  type_error,
  value_error,
  unicode_decode_error,
  linalg_error,
  axis_error,
};

/// As Python spells it.
std::string_view class_name(ExceptionClass type);
std::optional<ExceptionClass> find_exception_class(std::string_view name);
std::vector<std::string_view> exception_class_names();

/// Every class is a subclass of itself, and `none` of no other.
bool is_subclass(ExceptionClass type, ExceptionClass base);

/// The subclass of OSError for a value of errno.
ExceptionClass class_of_errno(int number);

}  // namespace ndc
