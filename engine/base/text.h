#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/index.h"

namespace ndc {
namespace text_detail {

std::string vformat(std::string_view pattern, fmt::format_args arguments);

template <class T>
const T& printable(const T& value) {
  return value;
}
std::string printable(const std::vector<Index>& shape);
std::string printable(const std::vector<int>& axes);

}  // namespace text_detail

/// In UTF-8.
inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// fmt::format, with shapes and axes spelled as the language spells them. Other types may overload
/// printable() too.
template <class... Args>
std::string formatted(std::string_view pattern, const Args&... arguments) {
  using text_detail::printable;
  return [pattern](const auto&... shown) {
    return text_detail::vformat(pattern, fmt::make_format_args(shown...));
  }(printable(arguments)...);
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// The parts between separators; none for empty text.
std::vector<std::string_view> split_text(std::string_view text, std::string_view separator = " ");

/// Whether it is one of `words`, which have spaces between them.
bool is_among(std::string_view word, std::string_view words);

/// Without any of `blanks` at its end, or at either.
std::string_view trimmed_end(std::string_view text, std::string_view blanks);
std::string_view trimmed(std::string_view text, std::string_view blanks);

/// What follows the last slash, and all before that.
std::string last_name(std::string_view path);
std::string before_last_name(std::string_view path);

/// What follows the last dot, as `mean` does in `xr.mean`, or all if there is none.
std::string_view unqualified_name(std::string_view name);

/// An int, an int64 or a double. Nothing if the text has anything else in it.
template <class Number>
std::optional<Number> whole_text_as(std::string_view text);

/// Only ASCII letters change.
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

bool is_ascii(std::string_view text);

/// For matching UTF-8 names whatever their case. Bytes that are not UTF-8 stay as they are.
std::string case_folded(std::string_view text);

/// Digits compare as numbers, so that `run2` comes before `run10`.
bool is_naturally_before(std::string_view left, std::string_view right);

/// "1 argument", "2 arguments".
std::string counted(Index count, std::string_view noun);

/// "512 B", "1.5 MiB".
std::string byte_size_text(Index bytes);

/// Control characters, but for those `allowed`, become escapes, so that a terminal obeys none.
std::string without_controls(std::string_view text, std::string_view allowed);

/// The same for text that must stay on one line, or in one cell.
std::string one_line(const std::string& text);

/// As one_line(), but past so many code points it ends in " ...".
std::string shortened_line(const std::string& text, Index most_characters);

/// Hides the user name, the password and the query of each URL in the text, which may hold
/// credentials. Unless it `keeps_length`, three asterisks stand for each.
std::string without_secrets(std::string_view text, bool keeps_length = false);

/// The number of code points in UTF-8 text.
Index character_count(std::string_view text);

/// The bytes of each of those.
std::vector<std::string_view> split_characters(std::string_view text);

/// The first `count` code points of UTF-8 text, or all if it has fewer.
std::string_view first_characters(std::string_view text, Index count);

}  // namespace ndc
