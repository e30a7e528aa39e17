#pragma once

#include "engine/base/error.h"

namespace ndc::cli {

inline constexpr int failed_assertion_status = 1;
inline constexpr int error_status = 2;

int status_for(const Error& error);

enum class Severity : std::uint8_t { error, warning, note };

/// The message, the line of the program with a caret under the place, the calls that led there, and
/// the hint. It has colours if standard error does.
std::string diagnostic_text(const Error& error, Severity severity);

/// These write that to standard error.
void report_failure(const Error& error);
void report_warning(const Error& warning);

}  // namespace ndc::cli
