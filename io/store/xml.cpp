#include "io/store/xml.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "engine/base/text.h"

namespace ndc::io {
namespace {

constexpr std::array<std::pair<char, std::string_view>, 5> xml_entities{
    {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&apos;"}}};

constexpr std::string_view xml_blanks = " \t\r\n";

/// Characters that are given by number are decoded as far as Latin-1 goes, which has the µ of µm.
std::string xml_unescaped(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto* named = std::ranges::find_if(
        xml_entities, [&](const auto& entity) { return text.starts_with(entity.second); });
    const std::size_t end = text.starts_with("&#") ? text.substr(0, 12).find(';') : text.npos;
    std::uint8_t code = 0;
    if (named != xml_entities.end()) {
      plain += named->first;
      text.remove_prefix(named->second.size());
    } else if (const bool is_hex = text.starts_with("&#x");
               end != text.npos &&
               std::from_chars(&text[is_hex ? 3 : 2], &text[end], code, is_hex ? 16 : 10).ec ==
                   std::errc()) {
      if (code >= 0x80) plain += static_cast<char>(0xC0 | code >> 6);
      plain += static_cast<char>(code < 0x80 ? code : 0x80 | (code & 0x3F));
      text.remove_prefix(end + 1);
    } else {
      plain += text[0];
      text.remove_prefix(1);
    }
  }
  return plain;
}

}  // namespace

std::string XmlElement::attribute(std::string_view name) const {
  std::string_view rest = tag.substr(std::min(tag.find_first_of(xml_blanks), tag.size()));
  for (std::size_t open = 0; (open = rest.find_first_of("\"'")) != rest.npos;) {
    const std::size_t close = rest.find(rest[open], open + 1);
    if (close == rest.npos) break;
    if (trimmed(rest.substr(0, open), " \t\r\n=") == name)
      return xml_unescaped(rest.substr(open + 1, close - open - 1));
    rest.remove_prefix(close + 1);
  }
  return "";
}

std::string XmlElement::text() const { return xml_unescaped(content); }

std::vector<XmlElement> xml_elements(std::string_view document, std::string_view name) {
  std::vector<XmlElement> found;
  for (std::size_t open = 0; (open = document.find('<', open)) != document.npos;) {
    const std::size_t close = document.find('>', open);
    if (close == document.npos) break;
    const std::string_view tag = document.substr(open + 1, close - open - 1);
    const std::string_view full_name = tag.substr(0, tag.find_first_of(" \t\r\n/"));
    open = close + 1;
    if (full_name.substr(full_name.find(':') + 1) != name) continue;
    const std::size_t end =
        tag.ends_with('/') ? open : document.find(formatted("</{}", full_name), open);
    found.push_back({tag, document.substr(open, end - open)});
    open = end;
  }
  return found;
}

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const auto* named =
        std::ranges::find(xml_entities, letter, &std::pair<char, std::string_view>::first);
    escaped += named != xml_entities.end() ? named->second : std::string_view(&letter, 1);
  }
  return escaped;
}

}  // namespace ndc::io
