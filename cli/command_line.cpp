#include "cli/command_line.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "cli/option_table.h"
#include "engine/base/error.h"

namespace ndc::cli {
namespace {

/// The values of each option that is given, a flag's being empty. The keys point into the table,
/// and so are in its order.
using GivenOptions = std::map<const Option*, Strings>;

void check_combination(const GivenOptions& given) {
  for (const auto& [option, values] : given) {
    if (values.size() > 1 && !option->is_flag() && option->repeats == Option::Repeats::never)
      throw Error("{} can be given only once", option->long_name());
    if (!option->needs.empty() && !given.contains(find_option(option->needs)))
      throw Error("{} requires {}", option->long_name(), find_option(option->needs)->long_name());
    for (const std::string_view name : split_text(option->excludes, ",")) {
      if (given.contains(find_option(name)))
        throw Error("{} excludes {}", option->long_name(), find_option(name)->long_name());
    }
  }
}

void apply_option(const Option& option, std::span<const std::string> values, CommandLine& line) {
  try {
    for (const std::string& value :
         option.repeats == Option::Repeats::all_count ? values : values.last(1))
      option.take(line, value);
  } catch (Error& error) {
    throw error.about(option.first_name());
  }
  if (option.group == Option::Group::diff) line.option_for_diff = option.long_name();
  if (option.group == Option::Group::program) line.option_for_program = option.long_name();
}

Error unknown_option(const std::string& name) {
  return Error("unknown option '{}'", name)
      .hint("ndc --help lists the options; put -- before a program that begins with --")
      .suggest(name, option_names());
}

/// An argument is an option only if it names one exactly. The usual parsers would read a program
/// such as `-ones(3)` as `-o nes(3)`.
GivenOptions take_options(std::span<const std::string> arguments, Strings& positionals) {
  GivenOptions given;
  for (auto next = arguments.begin(); next != arguments.end(); ++next) {
    const std::string& argument = *next;
    if (argument == "--") {
      positionals.insert(positionals.end(), next + 1, arguments.end());
      break;
    }
    const bool is_long = argument.starts_with("--");
    const bool is_thread_count = argument.size() > 2 && argument.starts_with("-j") &&
                                 argument.find_first_not_of("0123456789", 2) == std::string::npos;
    const std::string name = argument.substr(0, is_thread_count ? 2
                                                : is_long       ? argument.find('=')
                                                                : argument.size());
    const Option* option = name.starts_with('-') ? find_option(name) : nullptr;
    if (option != nullptr && !option->help.empty() && positionals == Strings{"help"} &&
        next + 1 == arguments.end()) {
      positionals.emplace_back(option->long_name().substr(2));  // It is the topic.
      break;
    }
    if (option == nullptr) {
      const bool looks_like_one = is_long && name.size() > 3 && std::isalpha(name[2]) != 0 &&
                                  name.find_first_of("([. ") == std::string::npos;
      if (looks_like_one) throw unknown_option(name);
      positionals.push_back(argument);
      continue;
    }
    const bool has_value = name != argument;
    if (option->is_flag()) {
      if (has_value) throw Error("{} takes no value", name);
      given[option].emplace_back();
    } else if (has_value ? argument == name + "=" : ++next == arguments.end()) {
      throw Error("{} needs a value: {}", name, option->value.name);
    } else {
      given[option].push_back(has_value ? argument.substr(name.size() + (is_long ? 1 : 0)) : *next);
    }
  }
  return given;
}

/// The program and its inputs, as a shell takes them. Options are left out, so that a secret in
/// --set stays out of files, and -j or --memory does not change their bytes.
std::string command_text(const CommandLine& line) {
  constexpr Index most_characters = 2000;
  std::string text = line.script_path ? "ndc -f " + last_name(*line.script_path) : "ndc";
  for (const std::string& given : line.positionals) {
    const std::string word = without_secrets(given);
    Strings parts;
    for (const std::string_view part : split_text(word, "'")) parts.emplace_back(part);
    const bool needs_quotes = word.find_first_of(" \t\n\"'()[]{}*?$&|;<>\\`#~!") != word.npos;
    text += needs_quotes ? " '" + joined(parts, "'\\''") + "'" : " " + word;
  }
  return shortened_line(text, most_characters);
}

}  // namespace

CommandLine parse_command_line(std::span<const std::string> arguments,
                               const std::optional<Terminal>& terminal) {
  CommandLine line;
  if (terminal) line.session.printing = {PrintFormat::pretty, {}, *terminal};
  const GivenOptions given = take_options(arguments, line.positionals);
  check_combination(given);
  for (const auto& [option, values] : given) apply_option(*option, values, line);
  line.session.command = command_text(line);
  line.saving.storing = line.session.storing;
  return line;
}

std::string options_help() {
  constexpr std::array headings{"Options for a program", "Options for diff", "Options"};
  std::string text;
  std::optional<Option::Group> group;
  for (const Option& option : all_options()) {
    if (option.help.empty()) continue;
    if (std::exchange(group, option.group) != option.group)
      text += formatted("{}:\n", headings[static_cast<std::size_t>(option.group)]);
    text += formatted("  {:<23} {}\n", formatted("{} {}", option.names, option.value.name),
                      option.help);
  }
  return text;
}

std::vector<std::string> print_format_names() { return {"pretty", "text", "csv", "json"}; }

std::vector<std::string> option_names() {
  std::vector<std::string> names;
  for (const Option& option : all_options()) {
    for (const std::string_view name : split_text(option.names, ",")) names.emplace_back(name);
  }
  return names;
}

}  // namespace ndc::cli
