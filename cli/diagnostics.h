#pragma once

#include "engine/core/error.h"

namespace ndc {

/// Writes to standard error the message, the line of the program with a caret under the place, and
/// the hint.
void report_failure(const Error& error);
void report_warning(const Error& warning);

}  // namespace ndc
