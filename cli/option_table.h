#pragma once

#include <string_view>

#include "cli/command_line.h"

namespace ndc::cli {

/// What follows an option.
struct OptionValue {
  std::string_view name;  ///< As help calls it. Empty for a flag.
  /// What completion offers. Without it, that is addresses.
  Strings (*choices)() = nullptr;
};

struct Option {
  enum class Group : std::uint8_t { program, diff, general };
  enum class Repeats : std::uint8_t { never, last_wins, all_count };

  Group group;
  std::string_view names;  ///< As in "-o,--output".
  OptionValue value;
  std::string_view help;  ///< Without one, the option is not listed.
  void (*take)(CommandLine& line, const std::string& value);
  Repeats repeats = Repeats::never;
  std::string_view needs = {};     ///< The name of another option.
  std::string_view excludes = {};  ///< The names of others, with commas between them.

  bool is_flag() const { return value.name.empty(); }
  std::string_view first_name() const { return names.substr(0, names.find(',')); }
  std::string_view long_name() const { return names.substr(names.rfind(',') + 1); }
};

/// In the order of the help, which is also the order in which they are taken.
std::span<const Option> all_options();

/// Null unless it is one of the option's names exactly.
const Option* find_option(std::string_view name);

}  // namespace ndc::cli
