#pragma once

#include "engine/interpreter/calls/builtin.h"

// Calls that Python's function takes, and that NumPy's of the same name would refuse or would take
// for an axis. Each is a Traits::as_python.

namespace ndc::library {

/// `copy` of a list or a dict.
std::optional<Value> python_copy(const Builtin& function, const std::vector<Argument>& given,
                                 bool is_bare_name);

/// `sum` of a generator.
std::optional<Value> python_sum(const Builtin& function, const std::vector<Argument>& given,
                                bool is_bare_name);

/// `max` and `min` of several scalars, or with `key` or `default`. Python has no `amax` or `amin`.
std::optional<Value> python_extreme(const Builtin& function, const std::vector<Argument>& given,
                                    bool is_bare_name);

}  // namespace ndc::library
