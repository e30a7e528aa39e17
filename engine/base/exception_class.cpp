#include "engine/base/exception_class.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <functional>

namespace ndc {
namespace {

struct ClassRow {
  std::string_view name;
  ExceptionClass base;
};

/// In the order of ExceptionClass.
constexpr auto class_rows = [] {
  using enum ExceptionClass;
  return std::to_array<ClassRow>({
      {"", none},
      {"BaseException", none},
      {"SystemExit", base_exception},
      {"KeyboardInterrupt", base_exception},
      {"Exception", base_exception},
      {"ArithmeticError", exception},
      {"FloatingPointError", arithmetic_error},
      {"OverflowError", arithmetic_error},
      {"ZeroDivisionError", arithmetic_error},
      {"AssertionError", exception},
      {"AttributeError", exception},
      {"EOFError", exception},
      {"ImportError", exception},
      {"ModuleNotFoundError", import_error},
      {"LookupError", exception},
      {"IndexError", lookup_error},
      {"KeyError", lookup_error},
      {"MemoryError", exception},
      {"NameError", exception},
      {"OSError", exception},
      {"FileExistsError", os_error},
      {"FileNotFoundError", os_error},
      {"IsADirectoryError", os_error},
      {"NotADirectoryError", os_error},
      {"PermissionError", os_error},
      {"TimeoutError", os_error},
      {"RuntimeError", exception},
      {"NotImplementedError", runtime_error},
      {"StopIteration", exception},
      {"TypeError", exception},
      {"ValueError", exception},
      {"UnicodeDecodeError", value_error},
      {"LinAlgError", value_error},
      {"AxisError", value_error},
  });
}();
static_assert(class_rows.size() == static_cast<std::size_t>(ExceptionClass::axis_error) + 1);

}  // namespace

std::string_view class_name(ExceptionClass type) {
  return class_rows[static_cast<std::size_t>(type)].name;
}

std::optional<ExceptionClass> find_exception_class(std::string_view name) {
  const auto* const row = std::ranges::find(class_rows, name, &ClassRow::name);
  if (row == class_rows.end() || name.empty()) return std::nullopt;
  return static_cast<ExceptionClass>(row - class_rows.begin());
}

std::vector<std::string_view> exception_class_names() {
  std::vector<std::string_view> names(class_rows.size() - 1);
  std::transform(class_rows.begin() + 1, class_rows.end(), names.begin(),
                 std::mem_fn(&ClassRow::name));
  return names;
}

bool is_subclass(ExceptionClass type, ExceptionClass base) {
  // NumPy's AxisError has two bases.
  if (type == ExceptionClass::axis_error && is_subclass(ExceptionClass::index_error, base))
    return true;
  while (type != base && type != ExceptionClass::none)
    type = class_rows[static_cast<std::size_t>(type)].base;
  return type == base;
}

ExceptionClass class_of_errno(int number) {
  switch (number) {
    case ENOENT: return ExceptionClass::file_not_found_error;
    case EEXIST: return ExceptionClass::file_exists_error;
    case EISDIR: return ExceptionClass::is_a_directory_error;
    case ENOTDIR: return ExceptionClass::not_a_directory_error;
    case EACCES:
    case EPERM: return ExceptionClass::permission_error;
    default: return ExceptionClass::os_error;
  }
}

}  // namespace ndc
