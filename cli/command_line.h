#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/options.h"
#include "engine/algorithms/comparison.h"

namespace ndc::cli {

struct DiffOptions {
  algorithms::Tolerance tolerance;
  bool ignores_dtype = false;
  bool compares_attributes = false;
  std::vector<std::string> excluded;
};

struct CommandLine {
  /// The answer to --help or --version. If there is one, nothing else is to be done.
  std::string reply;

  /// The program, unless it comes from elsewhere, and then the inputs.
  std::vector<std::string> positionals;

  std::vector<std::string> strings;  ///< NAME=TEXT.
  std::optional<std::string> script_path;
  std::optional<std::string> output;
  bool interactive = false;
  bool each = false;
  bool is_quiet = false;
  bool is_verbose = false;
  bool profiles = false;
  std::optional<int> threads;
  std::optional<Index> memory;
  std::optional<std::string> device;
  std::string scratch_folder;
  SaveOptions saving;
  SessionOptions session;
  DiffOptions diff;

  /// An option that was given and that only diff takes, and one that only a program takes.
  std::string option_for_diff;
  std::string option_for_program;
};

/// `arguments` does not include the command's own name. `terminal` is set if standard output is
/// one.
CommandLine parse_command_line(std::span<const std::string> arguments,
                               const std::optional<Terminal>& terminal);

/// A line on each option.
std::string options_help();

/// Every spelling, with its dashes.
std::vector<std::string> option_names();

/// In the order of PrintFormat.
std::vector<std::string> print_format_names();

}  // namespace ndc::cli
