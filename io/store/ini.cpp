#include "io/store/ini.h"

#include <algorithm>

#include "engine/base/text.h"

namespace ndc::io {

std::optional<IniSection> ini_section(std::string text, std::string_view name) {
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  std::ranges::replace(text, '\r', '\n');
  std::optional<IniSection> section;
  bool is_inside = false;
  for (std::string_view line : split_text(text, "\n")) {
    line = trimmed(line, " \t");
    const std::size_t equals = line.find('=');
    if (line.starts_with('[')) {
      is_inside = trimmed(line.substr(1, line.find(']') - 1), " \t") == name;
      if (is_inside && !section) section.emplace();
    } else if (is_inside && equals != line.npos) {
      const std::string_view value = trimmed(line.substr(equals + 1), " \t\"'\xc2\xa0");
      (*section)[lower_case(trimmed(line.substr(0, equals), " \t"))] =
          value.substr(0, value.find_first_of(" \t\"'"));
    }
  }
  return section;
}

}  // namespace ndc::io
