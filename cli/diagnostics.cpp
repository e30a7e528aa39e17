#include "cli/diagnostics.h"

#include <algorithm>

#include "cli/streams.h"

namespace ndc {
namespace {

/// A terminal's code for a colour, or 0 for none.
using Colour = int;
constexpr Colour red = 31;
constexpr Colour yellow = 33;

std::string painted(std::string_view text, Colour colour) {
  return colour != 0 ? formatted("\x1b[1;{}m{}\x1b[0m", colour, text) : std::string(text);
}

/// One column for each character, so that the caret lines up and the terminal obeys nothing in it.
std::string displayable(std::string_view text) {
  std::string shown(text);
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char byte) { return byte < ' ' || byte == 0x7f; },
      ' ');
  return shown;
}

std::string render_place(const Span& span, Colour colour) {
  constexpr Index longest_part = 60;
  const std::string_view text = span.script->text;
  const std::string_view earlier = text.substr(0, span.begin);
  const std::size_t line_end = std::min(text.find('\n', span.begin), text.size());
  const std::size_t end = std::min<std::size_t>(span.end, line_end);

  std::string_view before = earlier.substr(earlier.rfind('\n') + 1);
  const Index column = character_count(before) + 1;
  const bool cut_start = column > longest_part;
  if (cut_start) before.remove_prefix(first_characters(before, column - longest_part).size());
  const std::string_view onward = text.substr(span.begin, line_end - span.begin);
  const std::string_view shown = first_characters(onward, 2 * longest_part);
  const Index carets = character_count(shown.substr(0, end - span.begin));

  const std::string lead = (cut_start ? "..." : "") + displayable(before);
  return formatted("  --> {}:{}:{}\n   | {}{}{}\n   | {}{}\n", span.script->name,
                   std::count(earlier.begin(), earlier.end(), '\n') + 1, column, lead,
                   displayable(shown), shown.size() < onward.size() ? "..." : "",
                   std::string(character_count(lead), ' '),
                   painted(std::string(std::max<Index>(carets, 1), '^'), colour));
}

void report(std::string_view heading, const Error& error, Colour on_terminal) {
  const Colour colour = errors_have_colour() ? on_terminal : 0;
  std::string text = formatted("{} {}\n", painted(heading, colour), error.what());
  if (error.span().script != nullptr) text += render_place(error.span(), colour);
  if (!error.hint_text().empty()) text += formatted("hint: {}\n", error.hint_text());
  write_standard_error(text);
}

}  // namespace

void report_failure(const Error& error) { report("error:", error, red); }

void report_warning(const Error& warning) { report("warning:", warning, yellow); }

}  // namespace ndc
