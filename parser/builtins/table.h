#pragma once

#include "parser/builtins/builtin.h"

namespace ndc {

using Builtins = std::vector<Builtin>;

// The families, each in the file of its name.
Builtins ufunc_functions();
Builtins creation_functions();
Builtins shape_functions();
Builtins reduction_functions();
Builtins dtype_functions();
Builtins python_functions();

/// Null if there is none of that name.
const Builtin* find_function(std::string_view name);

/// A function, a dtype or a constant.
std::optional<Value> find_builtin(std::string_view name);

std::vector<std::string> builtin_names();

/// `float32(x)`.
Value call_dtype(DType dtype, const std::vector<Argument>& given);

}  // namespace ndc
