#include "cli/commands/each/runs.h"

#include <algorithm>
#include <filesystem>

namespace ndc::cli {
namespace {

bool is_bare(const NamedInput& input) { return input.kind == NamedInput::Kind::bare; }

/// Whether the program uses the second bare file as `y`, rather than as another `x`.
bool needs_y(const Syntax& program, const std::vector<NamedInput>& inputs) {
  bool reads_it = false;
  for_each_free_name(program,
                     [&](const Syntax& name) { reads_it = reads_it || name.text() == "y"; });
  return reads_it && std::count_if(inputs.begin(), inputs.end(), is_bare) > 1 &&
         std::none_of(inputs.begin(), inputs.end(),
                      [](const NamedInput& input) { return input.name == "y"; });
}

std::string placeholder_value(std::string_view name, const io::Address& input, Index run) {
  const std::filesystem::path path = input.path;
  if (name == "stem") return path.stem();
  if (name == "parent")
    return std::filesystem::absolute(path).lexically_normal().parent_path().filename();
  if (name == "member") return input.plain_member();
  if (name == "index") return std::to_string(run);
  throw Error("-o has no placeholder {{{}}}", name)
      .hint("there are {{stem}}, {{parent}}, {{member}} and {{index}}");
}

std::string filled(std::string_view pattern, const io::Address& input, Index run,
                   bool keeps_slashes) {
  std::string text;
  while (pattern.find('}', pattern.find('{')) != pattern.npos) {
    const std::size_t open = pattern.find('{');
    const std::size_t close = pattern.find('}', open);
    text += pattern.substr(0, open);
    for (const char byte :
         placeholder_value(pattern.substr(open + 1, close - open - 1), input, run))
      text += byte == '\0' || (byte == '/' && !keeps_slashes) ? '_' : byte;
    pattern.remove_prefix(close + 1);
  }
  return text.append(pattern);
}

/// No name from a file may lead out of the folder that the pattern names.
std::string filled_path(std::string_view pattern, const io::Address& input, Index run) {
  Strings parts;
  for (const std::string_view part : split_text(pattern, "/")) {
    const std::string text = filled(part, input, run, false);
    parts.push_back(text != part && (text.empty() || text == "." || text == "..") ? "_" : text);
  }
  return joined(parts, "/");
}

}  // namespace

Runs plan_runs(const Syntax& program, std::vector<NamedInput> inputs, Session& session) {
  const bool pairs_bare_files = needs_y(program, inputs);
  Runs runs;
  std::vector<io::Match> bare;
  if (pairs_bare_files) name_bare_inputs(inputs);
  for (NamedInput& input : inputs) {
    auto matches = input.is_address()
                       ? io::expand_input(input.value, session.files(), session.options().reading)
                       : std::nullopt;
    if (input.name.empty()) {
      if (input.is_standard_input())
        throw Error("--each cannot go through standard input").hint("name it: w=-");
      for (io::Match& match :
           matches.value_or(std::vector<io::Match>{{io::Address::parse(input.value)}}))
        bare.push_back(std::move(match));
    } else if (matches) {
      runs.series.push_back({input.name, std::move(*matches)});
    } else {
      runs.constants.push_back(input);
    }
  }
  if (!bare.empty()) {
    std::erase_if(inputs, is_bare);
    inputs.push_back({NamedInput::Kind::bare, "", bare.front().address.text()});
    name_bare_inputs(inputs);
    runs.series.insert(runs.series.begin(), {"x", std::move(bare)});
  }
  if (!session.mentions("include")) require_use(inputs, session);
  if (runs.series.empty()) {
    throw Error("--each has no files to go through")
        .hint("give it bare files, or globs in quotes, as in a='new/*.npy' b='old/*.npy'");
  }
  for (const auto& [name, matches] : runs.series) {
    if (std::ssize(matches) == runs.count()) continue;
    throw Error("--each pairs files in order, but {} has {} and {} has {}", runs.series[0].name,
                runs.count(), name, matches.size());
  }
  return runs;
}

void plan_outputs(Runs& runs, const std::string& pattern) {
  if (pattern == "-")
    throw Error("--each cannot save to standard output")
        .hint("write a file each: -o '{{stem}}_out.npy'");
  const io::Address parts = io::Address::parse(pattern);
  std::map<std::string, Index> writers;
  std::set<std::string> files;
  for (Index run = 0; run < runs.count(); ++run) {
    const io::Address& input = runs.address_of(run);
    const io::Address& output = runs.outputs.emplace_back(
        io::Address{filled_path(parts.path, input, run), filled(parts.member, input, run, true)});
    const io::Address place = output.resolved();
    const auto [earlier, is_new] = writers.emplace(place.text(), run);
    if (!is_new) {
      throw Error("{} and {} would both be saved to {}", runs.address_of(earlier->second).text(),
                  input.text(), output.text())
          .hint(
              "put {{stem}}, {{parent}}, {{member}} or {{index}} in -o; for one table, use "
              "--format csv > FILE");
    }
    runs.is_sequential = !files.insert(place.path).second || runs.is_sequential;
  }
  for (const Runs::Series& series : runs.series) {
    for (Index run = 0; run < runs.count(); ++run) {
      const auto writer = writers.find(series.matches[run].address.resolved().text());
      if (writer == writers.end() || writer->second == run) continue;
      throw Error("the result for {} would replace {}, which another run reads",
                  runs.address_of(writer->second).text(), series.matches[run].address.text())
          .hint("save to another folder, or narrow the glob");
    }
  }
}

}  // namespace ndc::cli
