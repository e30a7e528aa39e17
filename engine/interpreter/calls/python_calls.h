#pragma once

#include "engine/interpreter/calls/builtin.h"

namespace ndc {

/// The result of a call that NumPy's function does not take, or would take for an axis, and that
/// Python's of the same name does: `sum` of a generator, `max` or `min` of several scalars, and
/// `copy` of a list or a dict.
/// Nothing for any other call. `is_bare_name` is false for a method, and after `np.`.
std::optional<Value> call_as_python(const Builtin& function, const std::vector<Argument>& given,
                                    bool is_bare_name);

}  // namespace ndc
