#pragma once

#include <string>

#include "engine/core/error.h"

namespace ndc {

/// The message, the line of the program with a caret under the place, and the hint.
std::string render_error(const Error& error, bool colour);
std::string render_warning(const Error& warning, bool colour);

/// Renders it to standard error.
void report_failure(const Error& error);

}  // namespace ndc
