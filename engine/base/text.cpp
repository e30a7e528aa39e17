// The shared libfmt adds 1.5 ms to every start, and header-only use everywhere slows the build,
// so this is the one file that compiles fmt's implementation.
#define FMT_HEADER_ONLY
#include "engine/base/text.h"

#include <fmt/format.h>
#include <tuple>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>
#include <climits>
#include <clocale>
#include <cwchar>
#include <cwctype>

namespace ndc {
namespace {

bool begins_character(char byte) { return (byte & 0xC0) != 0x80; }

/// The bytes of the first character of text that is not empty: 1 if it is not UTF-8.
std::size_t sequence_length(std::string_view text) {
  const std::size_t length = std::countl_one(static_cast<unsigned char>(text[0]));
  const bool is_whole = length >= 2 && length <= std::min<std::size_t>(text.size(), 4) &&
                        std::none_of(text.begin() + 1, text.begin() + length, begins_character);
  return is_whole ? length : 1;
}

}  // namespace

std::string text_detail::vformat(std::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string text_detail::printable(const std::vector<Index>& shape) {
  std::string text = "(";
  for (const Index length : shape) text += (text.size() > 1 ? ", " : "") + std::to_string(length);
  return text + (shape.size() == 1 ? ",)" : ")");
}

std::string text_detail::printable(const std::vector<int>& axes) {
  return printable(std::vector<Index>(axes.begin(), axes.end()));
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

std::string_view trimmed_end(std::string_view text, std::string_view blanks) {
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string_view trimmed(std::string_view text, std::string_view blanks) {
  return trimmed_end(text.substr(std::min(text.find_first_not_of(blanks), text.size())), blanks);
}

std::string last_name(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

std::string_view unqualified_name(std::string_view name) {
  return name.substr(name.rfind('.') + 1);
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

std::string case_folded(std::string_view text) {
  if (is_ascii(text)) return lower_case(text);
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::string folded;
  // Without that locale nothing is switched, and only ASCII letters change.
  const locale_t before = uselocale(unicode);
  while (!text.empty()) {
    std::mbstate_t state{};
    wchar_t letter = 0;
    std::array<char, MB_LEN_MAX> bytes{};
    const std::size_t size = std::mbrtowc(&letter, text.data(), text.size(), &state);
    const bool is_valid = size > 0 && size <= text.size();
    const auto changed = static_cast<wchar_t>(std::towlower(letter));
    if (is_valid && changed != letter) {
      folded.append(bytes.data(), std::wcrtomb(bytes.data(), changed, &state));
    } else {
      folded += text.substr(0, is_valid ? size : 1);
    }
    text.remove_prefix(is_valid ? size : 1);
  }
  uselocale(before);
  return folded;
}

bool is_naturally_before(std::string_view left, std::string_view right) {
  // Numbers compare by their length first, and a slash sorts before everything else. Equal keys
  // compare as plain text.
  const auto next_key =
      [](std::string_view& text) -> std::tuple<int, std::size_t, std::string_view> {
    std::string_view digits = text.substr(0, std::find_if(text.begin(), text.end(), [](char byte) {
                                               return byte < '0' || byte > '9';
                                             }) - text.begin());
    const unsigned char first = text.front();
    text.remove_prefix(std::max<std::size_t>(digits.size(), 1));
    if (digits.empty()) return {first == '/' ? 0 : first, 0, {}};
    digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
    return {'0', digits.size(), digits};
  };
  std::string_view one = left;
  std::string_view other = right;
  while (!one.empty() && !other.empty()) {
    const auto first = next_key(one);
    if (const auto second = next_key(other); first != second) return first < second;
  }
  return one.empty() == other.empty() ? left < right : one.empty();
}

bool is_among(std::string_view word, std::string_view words) {
  // Every call of a builtin comes here, so this allocates nothing.
  while (!words.empty()) {
    const std::size_t end = std::min(words.find(' '), words.size());
    if (words.substr(0, end) == word) return true;
    words.remove_prefix(std::min(end + 1, words.size()));
  }
  return false;
}

std::string before_last_name(std::string_view path) {
  return std::string(path.substr(0, path.rfind('/') + 1));
}

template <class Number>
std::optional<Number> whole_text_as(std::string_view text) {
  Number number{};
  const char* const last = text.data() + text.size();
  const auto [end, failure] = std::from_chars(text.data(), last, number);
  return failure == std::errc() && end == last ? std::optional(number) : std::nullopt;
}
template std::optional<int> whole_text_as(std::string_view);
template std::optional<std::int64_t> whole_text_as(std::string_view);
template std::optional<double> whole_text_as(std::string_view);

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

std::string without_controls(std::string_view text, std::string_view allowed) {
  std::string shown;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view character = text.substr(at, sequence_length(text.substr(at)));
    at += character.size();
    const auto code = static_cast<unsigned char>(character.back());
    const bool is_own_code = character.size() == 1 || character.front() == '\xC2';
    const bool is_control = is_own_code && (code < ' ' || (code >= 0x7f && code < 0xa0));
    if (!is_control || allowed.find(character) != allowed.npos) {
      shown += character;
    } else if (const std::size_t known = std::string_view("\n\r\t").find(character);
               known != text.npos) {
      shown += {'\\', "nrt"[known]};
    } else {
      shown += formatted("\\x{:02x}", static_cast<int>(code));
    }
  }
  return shown;
}

std::string one_line(const std::string& text) { return without_controls(text, ""); }

std::string without_secrets(std::string_view text, bool keeps_length) {
  std::string shown;
  const auto show = [&](std::size_t count) {
    shown += text.substr(0, count);
    text.remove_prefix(count);
  };
  const auto hide = [&](std::size_t count) {
    shown.append(keeps_length ? count : 3, '*');
    text.remove_prefix(count);
  };
  const auto up_to = [&](const char* ends) { return text.substr(0, text.find_first_of(ends)); };
  for (std::size_t scheme = 0; (scheme = text.find("://")) != text.npos;) {
    show(scheme + 3);
    if (const std::size_t at = up_to("/? \n\"").rfind('@'); at != text.npos) hide(at);
    show(up_to("? \n'\"").size());
    if (!text.starts_with('?')) continue;
    show(1);
    // A member's path, or the colon of a message, may follow.
    const std::string_view query = trimmed_end(up_to(" \n'\""), ":,");
    const std::size_t member = query.rfind(":/");
    hide(member != text.npos && member != query.rfind("://") ? member : query.size());
  }
  return shown += text;
}

std::string upper_case(std::string_view text) {
  std::string upper(text);
  for (char& letter : upper) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return upper;
}

Index character_count(std::string_view text) {
  return std::count_if(text.begin(), text.end(), begins_character);
}

std::string shortened_line(const std::string& text, Index most_characters) {
  const std::string shown(first_characters(text, most_characters));
  return one_line(shown) + (shown.size() < text.size() ? " ..." : "");
}

std::vector<std::string_view> split_characters(std::string_view text) {
  std::vector<std::string_view> characters;
  for (; !text.empty(); text.remove_prefix(characters.back().size()))
    characters.push_back(first_characters(text, 1));
  return characters;
}

std::string_view first_characters(std::string_view text, Index count) {
  const auto* end = std::find_if(text.begin(), text.end(),
                                 [&](char byte) { return begins_character(byte) && count-- == 0; });
  return {text.begin(), end};
}

}  // namespace ndc
