#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/core/shape.h"

namespace ndc {

/// Thrown when whatever was reading standard output has gone.
struct ClosedPipe {};

/// Unbuffered.
void write_standard_output(std::string_view text);

/// Unbuffered. A failure is ignored, as there is nowhere left to report it.
void write_standard_error(std::string_view text);

/// Set if standard output is a terminal.
std::optional<Index> terminal_width();

bool input_is_terminal();

/// Whether standard error is a terminal and NO_COLOR is not set.
bool errors_have_colour();

/// Reads a file, or standard input for `-`. It stops soon after `limit` bytes.
std::string read_text(const std::string& path, Index limit);

/// The next line of standard input with its newline, or nothing at the end. It stops soon after
/// `limit` bytes, and throws Interrupted for Ctrl-C.
std::optional<std::string> read_line(Index limit);

}  // namespace ndc
