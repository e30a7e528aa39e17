// The shared libfmt adds 1.5 ms to every start, and header-only use everywhere slows the build,
// so this is the one file that compiles fmt's implementation.
#define FMT_HEADER_ONLY
#include "engine/core/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace ndc {
namespace {

bool begins_character(char byte) { return (byte & 0xC0) != 0x80; }

}  // namespace

std::string text_detail::vformat(std::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string text_detail::printable(const Shape& shape) {
  std::string text = "(";
  for (const Index length : shape) text += (text.size() > 1 ? ", " : "") + std::to_string(length);
  return text + (shape.size() == 1 ? ",)" : ")");
}

std::string text_detail::printable(const Axes& axes) {
  return printable(Shape(axes.begin(), axes.end()));
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::vector<std::string_view> split_text(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; !text.empty() && start <= text.size();
       start += parts.back().size() + separator.size())
    parts.push_back(text.substr(start, text.find(separator, start) - start));
  return parts;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& byte : lower) byte = static_cast<char>(std::tolower(static_cast<unsigned char>(byte)));
  return lower;
}

std::string counted(Index count, std::string_view noun) {
  return formatted("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string byte_size_text(Index bytes) {
  if (bytes < 1024) return formatted("{} B", bytes);
  auto amount = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  for (; amount >= 1024; ++prefix) amount /= 1024;
  return formatted("{:.1f} {}iB", amount, *prefix);
}

std::string one_line(const std::string& text) {
  std::string shown;
  for (const char byte : text) {
    if (const std::size_t known = std::string_view("\n\r\t").find(byte);
        known != std::string_view::npos) {
      shown += {'\\', "nrt"[known]};
    } else {
      const bool is_control = static_cast<unsigned char>(byte) < ' ' || byte == '\x7f';
      shown += is_control ? formatted("\\x{:02x}", static_cast<int>(byte)) : std::string{byte};
    }
  }
  return shown;
}

Index character_count(std::string_view text) {
  return std::count_if(text.begin(), text.end(), begins_character);
}

std::string_view first_characters(std::string_view text, Index count) {
  const auto* end = std::find_if(text.begin(), text.end(),
                                 [&](char byte) { return begins_character(byte) && count-- == 0; });
  return {text.begin(), end};
}

}  // namespace ndc
