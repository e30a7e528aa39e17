#include "cli/command_line.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>

#include "cli/help_topics.h"
#include "cli/session/file_functions.h"
#include "cli/version.h"
#include "engine/base/error.h"
#include "engine/base/settings.h"
#include "io/codecs/codec.h"

namespace ndc::cli {
namespace {

int parse_count(const std::string& text, int lowest, int highest) {
  const std::optional<int> count = whole_text_as<int>(text);
  if (count && *count >= lowest && *count <= highest) return *count;
  throw Error("expected a whole number from {} to {}, but got '{}'", lowest, highest, text);
}

PrintFormat parse_print_format(const std::string& name) {
  const std::vector<std::string> names = print_format_names();
  const auto found = std::find(names.begin(), names.end(), name);
  if (found != names.end()) return static_cast<PrintFormat>(found - names.begin());
  throw Error("unknown format '{}'", name).hint("the formats are {}", joined(names));
}

Shape parse_chunks(const std::string& text) {
  Shape chunks;
  for (const std::string_view length : split_text(text, ","))
    chunks.push_back(parse_count(std::string(length), 1, std::numeric_limits<int>::max()));
  if (chunks.empty()) throw Error("expected lengths with commas between them, as in 1,512,512");
  return chunks;
}

double parse_tolerance(const std::string& text) {
  const std::optional<double> bound = whole_text_as<double>(text);
  if (bound && *bound >= 0 && std::isfinite(*bound)) return *bound;
  throw Error("expected a finite number that is not negative, but got '{}'", text);
}

constexpr const char* program_group = "Options for a program";
constexpr const char* diff_group = "Options for diff";

void declare_options(CLI::App& app, CommandLine& line) {
  using Text = const std::string&;
  const auto option = [&](Text names, Text value, Text help, std::function<void(Text)> take) {
    const auto checked = [names, take = std::move(take)](Text text) {
      try {
        take(text);
      } catch (Error& error) {
        throw error.about(names.substr(0, names.find(',')));
      }
    };
    return app.add_option_function<std::string>(names, checked, help)->type_name(value);
  };
  const std::string general_group = app.option_defaults()->get_group();
  app.option_defaults()->group(program_group);
  option("-o,--output", "ADDRESS", "Save the last expression there; - is a pipe",
         [&](Text address) { line.output = address; });
  option("-f,--file", "SCRIPT", "Read the program from a file; - is standard input",
         [&](Text path) { line.script_path = path; });
  app.add_flag("-i,--interactive", line.interactive, "Start the REPL, with the inputs bound");
  app.add_flag("--each", line.each, "Run once for each file, and print a row each")->excludes("-i");
  app.add_option("--set", line.strings, "Bind a string")
      ->type_name("NAME=TEXT")
      ->allow_extra_args(false);
  option("--dtype", "DTYPE", "Cast what -o saves; in a group, members of that kind",
         [&](Text name) { line.saving.dtype = parse_dtype(name); })
      ->needs("-o");
  option("--casting", "RULE", "For --dtype: no, equiv, safe, same_kind or unsafe",
         [&](Text name) { line.saving.casting = parse_casting(name); });

  io::StoreOptions& storing = line.session.storing;
  option("--compress", "CODEC", "gzip[:LEVEL], zstd[:LEVEL], lzf (HDF5 only) or none",
         [&](Text name) { storing.compression = io::parse_compression(name); });
  option("--chunks", "A,B,..", "The shape of HDF5 or Zarr chunks",
         [&](Text lengths) { storing.chunks = parse_chunks(lengths); });
  option("--shards", "A,B,..", "The shape of Zarr shards, each a file of chunks",
         [&](Text lengths) { storing.shards = parse_chunks(lengths); });
  option("--zarr-format", "N", "The version of a new Zarr store: 3 (default) or 2",
         [&](Text version) { storing.zarr_format = parse_zarr_format(version); });
  option("--shard-size", "SIZE", "Split a safetensors file into shards, as in 5G",
         [&](Text size) { storing.shard_bytes = parse_byte_size(size); });
  app.add_flag("-n,--no-clobber", storing.no_clobber, "Refuse to replace a file or a member");
  app.add_flag("--append", storing.append, "Extend the first axis of what is there");
  app.add_flag("--replace", storing.replace, "Replace a whole group or file, not only members");
  app.add_flag("--in-place", storing.in_place,
               "Edit HDF5 without a copy; a kill can damage the file");
  app.add_flag_callback(
      "--explain", [&] { line.session.mode = RunMode::explain; },
      "Show the plan instead of running it");
  app.add_flag_callback(
         "--check", [&] { line.session.mode = RunMode::check; },
         "Check names, types and shapes from headers alone")
      ->excludes("--explain")
      ->excludes("-i");

  app.option_defaults()->group(diff_group);
  algorithms::Tolerance& tolerance = line.diff.tolerance;
  option("--rtol", "R", "Allow this share of each element of FIRST",
         [&](Text bound) { tolerance.relative = parse_tolerance(bound); });
  option("--atol", "A", "Allow this much, besides",
         [&](Text bound) { tolerance.absolute = parse_tolerance(bound); });
  option("--ulp", "N", "Allow floats to be this many steps apart", [&](Text count) {
    tolerance.ulps = parse_count(count, 0, std::numeric_limits<int>::max());
  });
  app.add_flag("--ignore-dtype", line.diff.ignores_dtype, "Allow other dtypes, also as stored");
  app.add_flag("--attrs", line.diff.compares_attributes, "Compare all attributes too");
  app.add_option("--exclude", line.diff.excluded, "Leave out the members and attributes that match")
      ->type_name("GLOB")
      ->allow_extra_args(false);

  app.option_defaults()->group(general_group);
  // These often sit in an alias, so a later one overrides.
  for (CLI::Option* setting : {
           option("--format", "FORMAT", "pretty (default on a terminal), text, csv or json",
                  [&](Text name) { line.session.printing.format = parse_print_format(name); }),
           option(
               "--precision", "N", "Digits to print after the point",
               [&](Text count) { line.session.printing.precision = parse_count(count, 0, 100); }),
           option("-j,--threads", "N", "Threads; the default is every usable processor",
                  [&](Text count) { line.threads = parse_count(count, 1, 4096); }),
           option("--memory", "SIZE", "As in 256M; the default is half of what is free",
                  [&](Text size) { line.memory = parse_byte_size(size); }),
           option("--scratch", "FOLDER", "Where what does not fit in memory goes",
                  [&](Text folder) { line.scratch_folder = folder; }),
           option("--device", "DEVICE", "cpu (default), gpu, cuda[:N] or opencl[:N]",
                  [&](Text name) { line.device = name; }),
       }) {
    setting->take_last();
  }
  // asks_for_mpi() has already handled it.
  app.add_flag("--mpi")
      ->description("Run as one of the ranks that mpirun or srun starts")
      ->disable_flag_override()
      ->excludes("-i");
  app.add_flag("--raw", line.session.reading.raw,
               "Read arrays as stored, without decoding or names");
  app.add_flag("-v,--verbose", line.is_verbose, "In ndc info, list every member and attribute");
  app.add_flag("--profile", line.profiles, "Report passes, bytes, buffers and peak memory");
  // Callbacks run in this order, so --strict wins.
  app.add_flag_callback(
      "-q,--quiet", [&] { line.session.warnings = WarningMode::hide; },
      "Hide warnings and progress");
  app.add_flag_callback(
      "--strict", [&] { line.session.warnings = WarningMode::strict; },
      "Make warnings errors, even with -q");
  app.set_version_flag("--version", version_text, "Print the version, libraries and GPU devices");
}

Error unknown_option(const std::string& name) {
  return Error("unknown option '{}'", name)
      .hint("ndc --help lists the options; put -- before a program that begins with --")
      .suggest(name, option_names());
}

/// CLI11 would split `[[1,2],[3,4]]` and read `-ones(3)` as `-o nes(3)`, so it is given only the
/// arguments that name an option exactly, with their values.
std::vector<std::string> take_options(const CLI::App& app, std::span<const std::string> arguments,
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
    const CLI::Option* option = name.starts_with('-') ? app.get_option_no_throw(name) : nullptr;
    if (option == nullptr) {
      const bool looks_like_one = is_long && name.size() > 3 && std::isalpha(name[2]) != 0 &&
                                  name.find_first_of("([. ") == std::string::npos;
      if (looks_like_one) throw unknown_option(name);
      positionals.push_back(argument);
      continue;
    }
    options.push_back(argument);
    if (option->get_items_expected_max() == 0 || name != argument) continue;
    if (++next == arguments.end())
      throw Error("{} needs a value: {}", name, option->get_type_name());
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
  CLI::App app;
  declare_options(app, line);
  std::vector<std::string> options = take_options(app, arguments, line.positionals);
  std::reverse(options.begin(), options.end());  // As CLI11 wants them.
  try {
    app.parse(options);
  } catch (const CLI::CallForHelp&) {
    line.reply = command_summary;
  } catch (const CLI::CallForVersion& version) {
    line.reply = formatted("{}\n", version.what());
  } catch (const CLI::ParseError& failure) {
    throw Error("{}", failure.what());
  }
  for (const CLI::Option* option : app.get_options()) {
    if (option->count() > 0 && option->get_group() == diff_group)
      line.option_for_diff = option->get_name();
    if (option->count() > 0 && option->get_group() == program_group)
      line.option_for_program = option->get_name();
  }
  line.session.command = command_text(line);
  line.saving.storing = line.session.storing;
  line.is_quiet = app.count("-q") > 0;
  return line;
}

std::string options_help() {
  CommandLine unused;
  CLI::App app;
  declare_options(app, unused);
  std::string text;
  std::string group;
  for (const CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr()) continue;
    if (std::exchange(group, option->get_group()) != option->get_group())
      text += formatted("{}:\n", group);
    const std::string label =
        formatted("{} {}", option->get_name(false, true), option->get_type_name());
    text += formatted("  {:<23} {}\n", label, option->get_description());
  }
  return text;
}

std::vector<std::string> print_format_names() { return {"pretty", "text", "csv", "json"}; }

std::vector<std::string> option_names() {
  CommandLine unused;
  CLI::App app;
  declare_options(app, unused);
  std::vector<std::string> names;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
    for (const std::string& name : option->get_snames()) names.push_back("-" + name);
  }
  return names;
}

}  // namespace ndc::cli
