#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/options.h"

namespace ndc::cli {

/// Thrown when whatever was reading standard output has gone.
struct ClosedPipe {};

/// Unbuffered. `name` is for errors.
void write_descriptor(int descriptor, std::string_view name, std::string_view text);

// These two give the only control sequences that get past the functions that write.

/// The code that sets a terminal's colours and style, as in `0;31`.
std::string style_code(std::string_view parameters);

/// Printable text between an escape character and the string terminator, as graphics are sent.
std::string control_string(std::string_view content);

/// Unbuffered. On a terminal, control characters other than newlines and tabs become escapes.
void write_standard_output(std::string_view text);

/// The same, whether or not it is a terminal. A failure is ignored, as there is nowhere left to
/// report it.
void write_standard_error(std::string_view text);

/// Throws if what was written to standard output, where that is a file, has not reached it.
void flush_standard_output();

/// From now on, what is written to standard output and standard error is dropped.
void silence_streams();

/// From now on, no stream counts as a terminal.
void ignore_terminals();

/// Set if standard output is a terminal.
std::optional<Terminal> output_terminal();

/// Shows one line on standard error until the next, or until anything else is written to the
/// terminal. Empty text takes it away. Thread-safe.
void set_status_line(std::string_view text);

/// Starts a new line, unless what was last written to the terminal ended one.
void end_terminal_line();

/// For a signal handler.
void erase_status_line_at_exit();

/// Set if standard error is a terminal on which this process may redraw a line.
std::optional<Index> status_line_width();

bool input_is_terminal();

/// Whether standard input can be read without waiting, as while text is being pasted.
bool is_input_waiting();

/// Whether standard error is a terminal and NO_COLOR is not set.
bool errors_have_colour();

/// Reads a file, or standard input for `-`, once for the whole run. It stops soon after `limit`
/// bytes.
std::string read_text(const std::string& path, Index limit);

/// The next line of standard input with its newline, or nothing at the end. It stops soon after
/// `limit` bytes, and throws Interrupted for Ctrl-C.
std::optional<std::string> read_line(Index limit);

}  // namespace ndc::cli
