#pragma once

#include "engine/core/span.h"
#include "engine/cpu/kernel.h"

namespace ndc {

inline constexpr std::string_view cast_name = "cast";

/// Turns what a kernel or reducer met into an Error or a warning. `operation` gave `result`.
void report_fault(Fault fault, std::string_view operation, DType result, const Span& span);

}  // namespace ndc
