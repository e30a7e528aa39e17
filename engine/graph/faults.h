#pragma once

#include "engine/base/span.h"
#include "engine/ops/kernel.h"
#include "engine/ops/scalars.h"

namespace ndc::graph {

/// Turns what a kernel or reducer met into an Error or a warning. `operation` gave `result`.
void report_fault(Fault fault, std::string_view operation, DType result, const Span& span);

/// Warns if a plain number is too large for the dtype that it is given.
void warn_if_infinite_as(const Number& number, DType dtype);

}  // namespace ndc::graph
