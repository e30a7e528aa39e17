#pragma once

#include <span>
#include <unordered_map>

#include "engine/interpreter/calls/builtin.h"

// The built-in names. The interpreter defines none: a library installs them.

namespace ndc::interpreter {

using Builtins = std::vector<Builtin>;

/// For a family whose functions all have one Method.
Builtins all_with(Method method, Builtins functions);

struct Family {
  std::string_view title;  ///< Neighbours with one title share a section of the manual.
  Builtins (*functions)();
  bool is_common = false;  ///< Searched before the others, which most runs then never build.
  /// For a large family: the function with that name or alias, made without the others.
  std::optional<Builtin> (*find)(std::string_view name) = nullptr;
};

/// A built-in name that is not a function's. Its value is made when it is first used.
struct Constant {
  std::string_view name;
  Value (*value)(std::string_view name);
};
using Constants = std::vector<Constant>;

/// What `import` finds by the first name of a path.
struct Package {
  std::string_view name;
  BuiltinNamespace members;
};

/// Must come before any look-up. The tables must outlive the program's use of them.
void install_builtins(std::span<const Family> families, const Constants& (*constants)(),
                      std::span<const Package> packages);

std::span<const Family> builtin_families();
std::span<const Package> builtin_packages();

/// For a function as its family defines it: its name, and then its aliases.
std::vector<std::string_view> names_of(const Builtin& function);

/// Null if there is none of that name.
const Builtin* find_function(std::string_view name);

/// What comes before the dot in the names of the value's own methods.
std::string_view type_name(const Value& value);

/// What `receiver.name` calls, or null.
const Builtin* find_method(const Value& receiver, std::string_view name);

/// A function, a dtype, a constant or a namespace.
std::optional<Value> find_builtin(std::string_view name);

std::vector<std::string> builtin_names();

}  // namespace ndc::interpreter
