#include "cli/command_line.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cctype>
#include <set>

#include "cli/option_table.h"
#include "engine/base/error.h"

namespace ndc::cli {
namespace {

/// Pointers into the table, and so in its order.
using Options = std::set<const Option*>;

void declare(const Option& option, CLI::App& app, CommandLine& line) {
  const std::string names(option.names);
  const auto take = [&option, &line](const std::string& text) {
    try {
      option.take(line, text);
    } catch (Error& error) {
      throw error.about(split_text(option.names, ",").front());
    }
  };
  if (option.value.empty()) {
    app.add_flag_callback(names, [take] { take(""); })->disable_flag_override();
  } else if (option.repeats == Option::Repeats::all_count) {
    app.add_option(names)->take_all()->each(take);
  } else {
    CLI::Option* const declared = app.add_option_function<std::string>(names, take);
    if (option.repeats == Option::Repeats::last_wins) declared->take_last();
  }
}

/// Declaring every option would take a tenth of the shortest runs, so CLI11 learns only of those
/// that are given, and of those that they need.
void declare_all(Options options, CLI::App& app, CommandLine& line) {
  app.set_help_flag();
  for (const Option* option : Options(options)) {
    if (!option->needs.empty()) options.insert(find_option(option->needs));
  }
  for (const Option* option : options) declare(*option, app, line);
  const auto declared = [&](std::string_view names) {
    return app.get_option_no_throw(std::string(names.substr(0, names.find(','))));
  };
  for (const Option* option : options) {
    if (!option->needs.empty()) declared(option->names)->needs(declared(option->needs));
    for (const std::string_view name : split_text(option->excludes, ",")) {
      if (options.contains(find_option(name))) declared(option->names)->excludes(declared(name));
    }
  }
}

Error unknown_option(const std::string& name) {
  return Error("unknown option '{}'", name)
      .hint("ndc --help lists the options; put -- before a program that begins with --")
      .suggest(name, option_names());
}

/// CLI11 would split `[[1,2],[3,4]]` and read `-ones(3)` as `-o nes(3)`, so it is given only the
/// arguments that name an option exactly, with their values.
std::vector<std::string> take_options(std::span<const std::string> arguments, Options& given,
                                      std::vector<std::string>& positionals) {
  std::vector<std::string> options;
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
    if (option == nullptr) {
      const bool looks_like_one = is_long && name.size() > 3 && std::isalpha(name[2]) != 0 &&
                                  name.find_first_of("([. ") == std::string::npos;
      if (looks_like_one) throw unknown_option(name);
      positionals.push_back(argument);
      continue;
    }
    options.push_back(argument);
    given.insert(option);
    if (option->value.empty() || name != argument) continue;
    if (++next == arguments.end()) throw Error("{} needs a value: {}", name, option->value);
    options.push_back(*next);
  }
  return options;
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
  Options given;
  std::vector<std::string> options = take_options(arguments, given, line.positionals);
  std::reverse(options.begin(), options.end());  // As CLI11 wants them.
  CLI::App app;
  declare_all(given, app, line);
  try {
    app.parse(options);
  } catch (const CLI::ParseError& failure) {
    throw Error("{}", failure.what());
  }
  for (const Option* option : given) {
    const std::string_view long_name = split_text(option->names, ",").back();
    if (option->group == Option::Group::diff) line.option_for_diff = long_name;
    if (option->group == Option::Group::program) line.option_for_program = long_name;
  }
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
    text += formatted("  {:<23} {}\n", formatted("{} {}", option.names, option.value), option.help);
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
