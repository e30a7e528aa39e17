#pragma once

#include "engine/interpreter/calls/builtin.h"

namespace ndc::library::stats {

/// The row for a function of two samples whose result, as SciPy's, has more fields than it unpacks
/// to. `function` gives a named tuple of them all, so that each gets the names of the dimensions,
/// and the first `unpacked` are the items of the row's result.
Builtin with_extra_fields(const Builtin& function, Index unpacked);

}  // namespace ndc::library::stats
