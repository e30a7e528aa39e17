#pragma once

#include "engine/interpreter/calls/builtin.h"

namespace ndc {

using Builtins = std::vector<Builtin>;

// The families, each in the file of its name.
Builtins ufunc_functions();
Builtins ufunc_methods();
Builtins elementwise_functions();
Builtins creation_functions();
Builtins range_functions();
Builtins diagonal_functions();
Builtins shape_functions();
Builtins joining_functions();
Builtins editing_functions();
Builtins padding_functions();
Builtins indexing_functions();
Builtins assignment_functions();
Builtins reduction_functions();
Builtins difference_functions();
Builtins quantile_functions();
Builtins statistics_functions();
Builtins histogram_functions();
Builtins sorting_functions();
Builtins set_functions();
Builtins product_functions();
Builtins einsum_functions();
Builtins linalg_functions();
Builtins norm_functions();
Builtins polynomial_functions();
Builtins signal_functions();
Builtins fft_functions();
Builtins random_functions();
Builtins dtype_functions();
Builtins python_functions();
Builtins list_functions();
Builtins string_functions();
Builtins picture_functions();
Builtins group_functions();
Builtins kind_functions();

/// For a family whose functions all have one Method.
Builtins all_with(Method method, Builtins functions);

struct Family {
  std::string_view title;  ///< Neighbours with one title share a section of the manual.
  Builtins (*functions)();
  bool is_common = false;  ///< Searched before the others, which most runs then never build.
};

std::span<const Family> builtin_families();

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

}  // namespace ndc
