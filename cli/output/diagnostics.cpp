#include "cli/output/diagnostics.h"

#include <algorithm>

#include "cli/output/streams.h"

namespace ndc::cli {
namespace {

/// A terminal's code for a colour, or 0 for none.
using Colour = int;

/// As in Severity.
constexpr std::array<std::pair<std::string_view, Colour>, 3> headings{
    {{"error:", 31}, {"warning:", 33}, {"note:", 36}}};

std::string painted(std::string_view text, Colour colour) {
  return colour != 0
             ? formatted("{}{}{}", style_code(formatted("1;{}", colour)), text, style_code("0"))
             : std::string(text);
}

/// One column for each character, so that the caret lines up.
std::string displayable(std::string_view text) {
  std::string shown(text);
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char byte) { return byte < ' ' || byte == 0x7f; },
      ' ');
  return shown;
}

std::string location_of(const Span& span) {
  const std::string_view earlier = std::string_view(span.script->text).substr(0, span.begin);
  return formatted("{}:{}:{}", span.script->name,
                   std::count(earlier.begin(), earlier.end(), '\n') + 1,
                   character_count(earlier.substr(earlier.rfind('\n') + 1)) + 1);
}

std::string render_place(const Span& span, Colour colour) {
  constexpr Index longest_part = 60;
  const std::string masked = without_secrets(span.script->text, true);
  const std::string_view text = masked;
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
  return formatted("  --> {}\n   | {}{}{}\n   | {}{}\n", location_of(span), lead,
                   displayable(shown), shown.size() < onward.size() ? "..." : "",
                   std::string(character_count(lead), ' '),
                   painted(std::string(std::max<Index>(carets, 1), '^'), colour));
}

/// Of a long chain, only the ends.
std::string render_calls(const std::vector<Error::Call>& calls) {
  constexpr Index edge = 5;
  constexpr Index longest_call = 50;
  const Index count = std::ssize(calls);
  std::string text;
  for (Index index = 0; index < count; ++index) {
    if (index == edge && count > 2 * edge + 1) {
      text += formatted("  ... {} more calls\n", count - 2 * edge);
      index = count - edge;
    }
    const auto& [name, place] = calls[index];
    if (place.script == nullptr) continue;
    const std::string line = without_secrets(place.text().substr(0, place.text().find('\n')), true);
    const std::string_view shown = first_characters(line, longest_call);
    text += formatted("  in {}, from {}: {}{}\n", name, location_of(place), displayable(shown),
                      shown.size() < place.text().size() ? "..." : "");
  }
  return text;
}

}  // namespace

int status_for(const Error& error) {
  return error.cause() == Error::Cause::failed_assertion ? failed_assertion_status : error_status;
}

std::string diagnostic_text(const Error& error, Severity severity) {
  const auto [heading, on_terminal] = headings[static_cast<std::size_t>(severity)];
  const Colour colour = errors_have_colour() ? on_terminal : 0;
  std::string text = formatted("{} {}\n", painted(heading, colour), without_secrets(error.what()));
  if (error.span().script != nullptr) text += render_place(error.span(), colour);
  text += render_calls(error.calls());
  if (!error.hint_text().empty())
    text += formatted("hint: {}\n", without_secrets(error.hint_text()));
  return text;
}

void report_failure(const Error& error) {
  write_standard_error(diagnostic_text(error, Severity::error));
}

void report_warning(const Error& warning) {
  write_standard_error(diagnostic_text(warning, Severity::warning));
}

}  // namespace ndc::cli
