#include "cli/option_table.h"

#include <algorithm>
#include <array>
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

Strings dtype_names() {
  Strings names;
  for (const DTypeInfo& info : number_dtypes) names.emplace_back(info.name);
  return names;
}

Strings casting_names() { return {"no", "equiv", "safe", "same_kind", "unsafe"}; }
Strings codec_names() { return {"gzip", "zstd", "lzf", "none"}; }
Strings device_names() { return {"cpu", "gpu", "cuda", "opencl"}; }
Strings zarr_formats() { return {"2", "3"}; }

constexpr OptionValue no_value{};
constexpr OptionValue free_text(std::string_view name) { return {name}; }
constexpr OptionValue one_of(std::string_view name, Strings (*choices)()) {
  return {name, choices};
}
constexpr OptionValue number(std::string_view name) {
  return {name, [] { return Strings(); }};
}

}  // namespace

std::span<const Option> all_options() {
  using Line = CommandLine&;
  using Text = const std::string&;
  using enum Option::Group;
  using enum Option::Repeats;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): its length follows from the rows.
  static constexpr Option options[]{
      {program, "-o,--output", free_text("ADDRESS"), "Save the last expression there; - is a pipe",
       [](Line line, Text text) { line.output = text; }},
      {program, "-f,--file", free_text("SCRIPT"),
       "Read the program from a file; - is standard input",
       [](Line line, Text text) { line.script_path = text; }},
      {program, "-i,--interactive", no_value, "Start the REPL, with the inputs bound",
       [](Line line, Text) { line.interactive = true; }},
      {program,
       "--each",
       no_value,
       "Run once for each file, and print a row each",
       [](Line line, Text) { line.each = true; },
       never,
       {},
       "-i"},
      {program, "--set", free_text("NAME=TEXT"), "Bind a string",
       [](Line line, Text text) { line.strings.push_back(text); }, all_count},
      {program, "--dtype", one_of("DTYPE", dtype_names),
       "Cast what -o saves; in a group, members of that kind",
       [](Line line, Text text) { line.saving.dtype = parse_dtype(text); }, never, "-o"},
      {program, "--casting", one_of("RULE", casting_names),
       "For --dtype: no, equiv, safe, same_kind or unsafe",
       [](Line line, Text text) { line.saving.casting = parse_casting(text); }},
      {program, "--compress", one_of("CODEC", codec_names),
       "gzip[:LEVEL], zstd[:LEVEL], lzf (HDF5 only) or none",
       [](Line line, Text text) {
         line.session.storing.compression = io::parse_compression(text);
       }},
      {program, "--chunks", number("A,B,.."), "The shape of HDF5 or Zarr chunks",
       [](Line line, Text text) { line.session.storing.chunks = parse_chunks(text); }},
      {program, "--shards", number("A,B,.."), "The shape of Zarr shards, each a file of chunks",
       [](Line line, Text text) { line.session.storing.shards = parse_chunks(text); }},
      {program, "--zarr-format", one_of("N", zarr_formats),
       "The version of a new Zarr store: 3 (default) or 2",
       [](Line line, Text text) { line.session.storing.zarr_format = parse_zarr_format(text); }},
      {program, "--shard-size", number("SIZE"), "Split a safetensors file into shards, as in 5G",
       [](Line line, Text text) { line.session.storing.shard_bytes = parse_byte_size(text); }},
      {program, "-n,--no-clobber", no_value, "Refuse to replace a file or a member",
       [](Line line, Text) { line.session.storing.no_clobber = true; }},
      {program, "--append", no_value, "Extend the first axis of what is there",
       [](Line line, Text) { line.session.storing.append = true; }},
      {program, "--replace", no_value, "Replace a whole group or file, not only members",
       [](Line line, Text) { line.session.storing.replace = true; }},
      {program, "--in-place", no_value, "Edit HDF5 without a copy; a kill can damage the file",
       [](Line line, Text) { line.session.storing.in_place = true; }},
      {program, "--explain", no_value, "Show the plan instead of running it",
       [](Line line, Text) { line.session.mode = RunMode::explain; }},
      {program,
       "--check",
       no_value,
       "Check names, types and shapes from headers alone",
       [](Line line, Text) { line.session.mode = RunMode::check; },
       never,
       {},
       "--explain,-i"},
      {diff, "--rtol", number("R"), "Allow this share of each element of FIRST",
       [](Line line, Text text) { line.diff.tolerance.relative = parse_tolerance(text); }},
      {diff, "--atol", number("A"), "Allow this much, besides",
       [](Line line, Text text) { line.diff.tolerance.absolute = parse_tolerance(text); }},
      {diff, "--ulp", number("N"), "Allow floats to be this many steps apart",
       [](Line line, Text text) {
         line.diff.tolerance.ulps = parse_count(text, 0, std::numeric_limits<int>::max());
       }},
      {diff, "--ignore-dtype", no_value, "Allow other dtypes, also as stored",
       [](Line line, Text) { line.diff.ignores_dtype = true; }},
      {diff, "--attrs", no_value, "Compare all attributes too",
       [](Line line, Text) { line.diff.compares_attributes = true; }},
      {diff, "--exclude", free_text("GLOB"), "Leave out the members and attributes that match",
       [](Line line, Text text) { line.diff.excluded.push_back(text); }, all_count},
      // These often sit in an alias, so a later one overrides.
      {general, "--format", one_of("FORMAT", print_format_names),
       "pretty (default on a terminal), text, csv or json",
       [](Line line, Text text) { line.session.printing.format = parse_print_format(text); },
       last_wins},
      {general, "--precision", number("N"), "Digits to print after the point",
       [](Line line, Text text) { line.session.printing.precision = parse_count(text, 0, 100); },
       last_wins},
      {general, "-j,--threads", number("N"), "Threads; the default is every usable processor",
       [](Line line, Text text) { line.threads = parse_count(text, 1, 4096); }, last_wins},
      {general, "--memory", number("SIZE"), "As in 256M; the default is half of what is free",
       [](Line line, Text text) { line.memory = parse_byte_size(text); }, last_wins},
      {general, "--scratch", free_text("FOLDER"), "Where what does not fit in memory goes",
       [](Line line, Text text) { line.scratch_folder = text; }, last_wins},
      {general, "--device", one_of("DEVICE", device_names),
       "cpu (default), gpu, cuda[:N] or opencl[:N]",
       [](Line line, Text text) { line.device = text; }, last_wins},
      // asks_for_mpi() has already handled it.
      {general,
       "--mpi",
       no_value,
       "Run as one of the ranks that mpirun or srun starts",
       [](Line, Text) {},
       never,
       {},
       "-i"},
      {general, "--raw", no_value, "Read arrays as stored, without decoding or names",
       [](Line line, Text) { line.session.reading.raw = true; }},
      {general, "-v,--verbose", no_value, "In ndc info, list every member and attribute",
       [](Line line, Text) { line.is_verbose = true; }},
      {general, "--profile", no_value, "Report passes, bytes, buffers and peak memory",
       [](Line line, Text) { line.profiles = true; }},
      {general, "-q,--quiet", no_value, "Hide warnings and progress",
       [](Line line, Text) {
         line.is_quiet = true;
         line.session.warnings = WarningMode::hide;
       }},
      {general, "--strict", no_value, "Make warnings errors, even with -q",
       [](Line line, Text) { line.session.warnings = WarningMode::strict; }},
      {general, "--version", no_value, "Print the version, libraries and GPU devices",
       [](Line line, Text) { line.reply = version_text() + "\n"; }},
      {general, "-h,--help", no_value, "", [](Line line, Text) { line.reply = command_summary; }},
  };
  return options;
}

const Option* find_option(std::string_view name) {
  for (const Option& option : all_options()) {
    if (name == option.long_name() || name == option.first_name()) return &option;
  }
  return nullptr;
}

}  // namespace ndc::cli
