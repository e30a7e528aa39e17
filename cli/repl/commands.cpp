#include "cli/repl/commands.h"

#include <chrono>

#include "cli/output/grid_text.h"
#include "cli/session/help.h"
#include "engine/exec/evaluate.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/values/iteration.h"
#include "io/store/byte_stream.h"
#include "io/store/paths.h"
#include "io/store/replacement.h"

namespace ndc::cli {
namespace {

constexpr std::string_view blanks = " \t\r\n";

/// The command, which is empty if there is none, and the rest.
std::pair<std::string_view, std::string_view> split_command(std::string_view entry) {
  if (!trimmed(entry, blanks).starts_with(':')) return {"", entry};
  entry.remove_prefix(entry.find(':'));
  const std::size_t end = std::min(entry.find_first_of(blanks), entry.size());
  return {entry.substr(0, end),
          entry.substr(std::min(entry.find_first_not_of(blanks, end), entry.size()))};
}

void run_through(const Value& value) {
  if (value.is<NodePtr>()) exec::compute_and_discard(stored_values_of(value));
  if (const auto* sequence = value.as<Sequence>()) {
    for (const Value& item : sequence->items()) run_through(item);
  }
}

/// Its kind, its size, and a little of it if that costs nothing.
io::Row summary_of(const Value& value) {
  constexpr Index longest = 40;
  const auto shortened = [](const std::string& text) {
    return character_count(text) > longest ? formatted("{}...", first_characters(text, longest))
                                           : text;
  };
  if (const auto* array = value.as<NodePtr>()) {
    const auto* leaf = (*array)->as<op::Leaf>();
    if ((*array)->ndim() == 0 && leaf != nullptr)
      return {{formatted("{}", (*array)->dtype())}, {value_text(value)}};
    if (value.kind())
      return {{formatted("{} {}", (*array)->dtype(), (*array)->shape())},
              {value.kind()->summary()}};
    const std::string origin = leaf == nullptr                   ? "not computed yet"
                               : leaf->source->is_materialized() ? "computed"
                                                                 : leaf->source->describe();
    return {{formatted("{} {}", (*array)->dtype(), (*array)->shape())},
            {formatted("{}, {}", byte_size_text((*array)->type().nbytes()), origin)}};
  }
  if (const auto* group = value.as<GroupPtr>()) {
    const std::string kind = (*group)->rows() ? formatted("table {}", *(*group)->rows()) : "group";
    return {{kind}, {shortened(joined((*group)->names()))}};
  }
  std::string kind = describe(value);
  if (kind.starts_with("a ") || kind.starts_with("an ")) kind.erase(0, kind.find(' ') + 1);
  if (value.is<Sequence>()) return {{kind}, {counted(length_of(value), "item")}};
  const bool says_all = value.is<PicturePtr>() || value.is<None>();
  return {{kind}, {says_all ? "" : shortened(value_text(value, {.quote = true}))}};
}

}  // namespace

std::string_view Commands::code_in(std::string_view entry) {
  const auto [command, rest] = split_command(entry);
  return command.empty() || command == ":time" || command == ":explain" ? rest : "";
}

void Commands::run(std::string_view entry) {
  const auto [command, rest] = split_command(entry);
  const std::string words(trimmed(rest, blanks));
  if (command.empty())
    return words == "help" ? say(help_on(None{}, session_)) : run_statements(entry, false);
  if (command == ":time") return time(rest);
  if (command == ":explain")
    return session_.explain(session_.parse("<input>", words.empty() ? "_" : rest));
  if (command == ":vars") return list_variables();
  if (command == ":save" || command == ":save!") return save(words, command == ":save!");
  if (command == ":help") return say(help_on(words.empty() ? Value() : words, session_));
  if (command == ":quit" || command == ":q") throw Exit{0};
  throw Error("unknown command '{}'", command)
      .hint("there are {}", joined(names()))
      .suggest(command, names());
}

void Commands::run_statements(std::string_view code, bool computes_all) {
  const auto start = std::chrono::steady_clock::now();
  session_.run_showing(session_.parse("<input>", code), [&](const Syntax& statement,
                                                            const Value& value) {
    if (computes_all) {
      run_through(value);
      for (const std::string_view name : names_bound_in({SyntaxKind::block, {}, {&statement, 1}}))
        run_through(session_.variables().find(name).value_or(None{}));
    }
    journal_.add(statement, value);
  });
  last_seconds_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void Commands::time(std::string_view code) {
  if (!code.empty()) run_statements(code, true);
  say(last_seconds_ < 1 ? formatted("time: {:.3f} ms\n", 1000 * last_seconds_)
                        : formatted("time: {:.3f} s\n", last_seconds_));
}

void Commands::list_variables() {
  std::vector<io::Row> rows;
  for (const auto& [name, value] : session_.variables().variables()) {
    io::Row& row = rows.emplace_back(summary_of(value));
    row.insert(row.begin(), {name});
  }
  say(rows.empty() ? "no variables\n" : aligned_lines(rows));
}

void Commands::save(const std::string& path, bool replaces) {
  const bool is_quoted = path.size() > 1 && (path.starts_with('"') || path.starts_with('\'')) &&
                         path.back() == path.front();
  const std::string name =
      io::with_home_expanded(is_quoted ? path.substr(1, path.size() - 2) : path);
  if (name.empty())
    throw Error(":save needs the name of a script").hint("as in: :save session.ndc");
  if (io::format_by_extension(io::Address::parse(name).path) != nullptr)
    throw Error(":save writes a script, and {} is a name for data", name)
        .hint("to save a value: save({}, _)", quoted_text(name));
  io::Replacement replacement(name);
  if (replacement.replaces_content() && !replaces && !saved_.contains(name))
    throw Error("{} is there already", name).hint("to replace it, write :save! {}", name);
  io::writing_to(replacement.draft(), 0)(journal_.script());
  replacement.commit();
  saved_.insert(name);
  say(formatted("saved {}\n", name));
}

void Commands::say(const std::string& text) {
  const Value value = text;
  session_.print({&value, 1}, "", "");
}

}  // namespace ndc::cli
