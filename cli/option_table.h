#pragma once

#include <string_view>

#include "cli/command_line.h"

namespace ndc::cli {

struct Option {
  enum class Group : std::uint8_t { program, diff, general };
  enum class Repeats : std::uint8_t { never, last_wins, all_count };

  Group group;
  std::string_view names;  ///< As in "-o,--output".
  std::string_view value;  ///< What help calls its value. Empty for a flag.
  std::string_view help;   ///< Without one, the option is not listed.
  void (*take)(CommandLine& line, const std::string& value);
  Repeats repeats = Repeats::never;
  std::string_view needs = {};     ///< The name of another option.
  std::string_view excludes = {};  ///< The names of others, with commas between them.
};

/// In the order of the help, which is also the order in which they are taken.
std::span<const Option> all_options();

/// Null unless it is one of the option's names exactly.
const Option* find_option(std::string_view name);

}  // namespace ndc::cli
