#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

#include "engine/core/shape.h"

namespace ndc {
namespace text_detail {

std::string vformat(std::string_view pattern, fmt::format_args arguments);

template <class T>
const T& printable(const T& value) {
  return value;
}
inline std::string_view printable(DType dtype) { return info_of(dtype).name; }
std::string printable(const Shape& shape);
std::string printable(const Axes& axes);

}  // namespace text_detail

/// In UTF-8.
inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// fmt::format, with dtypes, shapes and axes spelled as the language spells them.
template <class... Args>
std::string formatted(std::string_view pattern, const Args&... arguments) {
  return [pattern](const auto&... shown) {
    return text_detail::vformat(pattern, fmt::make_format_args(shown...));
  }(text_detail::printable(arguments)...);
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// The parts between separators; none for empty text.
std::vector<std::string_view> split_text(std::string_view text, std::string_view separator = " ");

/// Only ASCII letters change.
std::string lower_case(std::string_view text);

/// "1 argument", "2 arguments".
std::string counted(Index count, std::string_view noun);

/// "512 B", "1.5 MiB".
std::string byte_size_text(Index bytes);

/// Text made safe for a terminal and for one line: control characters become escapes.
std::string one_line(const std::string& text);

/// The number of code points in UTF-8 text.
Index character_count(std::string_view text);

/// The first `count` code points of UTF-8 text, or all if it has fewer.
std::string_view first_characters(std::string_view text, Index count);

}  // namespace ndc
