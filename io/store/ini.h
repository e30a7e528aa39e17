#pragma once

#include <map>
#include <optional>
#include <string>

namespace ndc::io {

using IniSection = std::map<std::string, std::string>;

/// The settings of one section of an INI file, by their names in lower case, or nothing if it is
/// missing. A value ends at a space or a quote, since none that ndc reads has one.
std::optional<IniSection> ini_section(std::string text, std::string_view name);

}  // namespace ndc::io
