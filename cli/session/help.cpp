#include "cli/session/help.h"

#include <algorithm>

#include "cli/command_line.h"
#include "cli/help_topics.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/functions.h"

namespace ndc::cli {
namespace {

constexpr Index line_width = 79;

struct Entry {
  std::string_view family;
  Builtin function;
};

std::vector<Entry> all_entries(const Session& session) {
  std::vector<Entry> entries;
  for (const Family& family : builtin_families()) {
    for (Builtin& function : family.functions())
      entries.push_back({family.title, std::move(function)});
  }
  for (const Builtin& function : session.functions())
    entries.push_back({"Files and scripts", function});
  return entries;
}

/// Lines that end at spaces. All but the first are indented.
std::string wrapped(std::string_view text, Index indent) {
  std::string lines;
  Index column = 0;
  for (const std::string_view word : split_text(text)) {
    const bool breaks = column > indent && column + character_count(word) > line_width;
    if (breaks) lines.back() = '\n';
    lines.append(breaks ? indent : 0, ' ').append(word) += ' ';
    column = (breaks ? indent : column) + character_count(word) + 1;
  }
  return lines.substr(0, lines.size() - 1) + "\n";
}

std::string page_of(const Builtin& function) {
  const std::vector<std::string_view> names = names_of(function);
  const bool is_subscripted = function.traits.form == Form::subscripted;
  std::string page = wrapped(
      formatted(is_subscripted ? "{}[{}]" : "{}({})", names[0], parameters_text(function)), 4);
  if (!function.help.empty()) page += wrapped(formatted("  {}", function.help), 2);
  if (names.size() > 1)
    page += formatted("  Also called {}.\n", joined({names.begin() + 1, names.end()}));
  if (!function.example.empty()) page += wrapped(formatted("  Example: {}", function.example), 4);
  return page;
}

/// Also as a method, or in a namespace.
bool is_called(const Builtin& function, std::string_view name) {
  const std::vector<std::string_view> names = names_of(function);
  return std::any_of(names.begin(), names.end(), [&](std::string_view own) {
    // Most of `math` would only repeat NumPy's page.
    const bool is_repeat = own.starts_with("math.") && find_function(name) != nullptr;
    return own == name || (own.ends_with(formatted(".{}", name)) && !is_repeat);
  });
}

std::string list_of_functions(const std::vector<Entry>& entries) {
  std::string text;
  for (auto entry = entries.begin(); entry != entries.end();) {
    const std::string_view family = entry->family;
    Strings names;
    for (; entry != entries.end() && entry->family == family; ++entry)
      names.emplace_back(names_of(entry->function)[0]);
    text += wrapped(formatted("{}: {}", family, joined(names, " ")), 2);
  }
  return text;
}

std::string search(const std::vector<Entry>& entries, const std::string& query) {
  const std::string lower = lower_case(query);
  const std::vector<std::string_view> words = split_text(lower);
  std::string text;
  for (const auto& [family, function] : entries) {
    const std::vector<std::string_view> names = names_of(function);
    const std::string about = lower_case(
        formatted("{} {} {}", joined({names.begin(), names.end()}), function.help, family));
    if (!std::all_of(words.begin(), words.end(),
                     [&](std::string_view word) { return about.find(word) != about.npos; }))
      continue;
    text += wrapped(
        formatted("{:<19} {}", names[0], function.help.substr(0, function.help.find(". "))), 20);
  }
  return text;
}

/// Drops a package that is no part of the function's own name, as in `scipy.ndimage.label`.
std::string without_package(std::string query, const std::vector<Entry>& entries) {
  if (query.starts_with("np.")) return query.substr(3);
  if (query.starts_with("xarray.")) query.replace(0, query.find('.'), "xr");
  const std::size_t dot = query.find('.');
  if (dot == query.npos || query.ends_with('.') ||
      !is_among(query.substr(0, dot), "numpy scipy xr") ||
      std::ranges::any_of(entries,
                          [&](const Entry& entry) { return is_called(entry.function, query); }))
    return query;
  const std::string rest = query.substr(dot + 1);
  // The dot asks for the list of a module's functions.
  return find_builtin(rest).value_or(None{}).is<BuiltinNamespace>() ? rest + "." : rest;
}

std::string help_on_words(std::string query, Session& session) {
  const std::vector<Entry> entries = all_entries(session);
  query = without_package(query, entries);
  for (const HelpTopic& topic : topic_pages) {
    const std::string lower = lower_case(query);
    if (std::ranges::count(split_text(topic.synonyms, ","), lower) > 0) query = topic.name;
  }
  if (query == "options") return options_help();
  if (query == "functions") return list_of_functions(entries);
  Strings pages;
  for (const HelpTopic& topic : topic_pages) {
    if (topic.name == lower_case(query)) pages.emplace_back(topic.text);
  }
  if (const Value* own = session.variables().find_variable(query); own && own->is<Closure>())
    pages.push_back(page_of(*signature_in(*own)));
  for (const Entry& entry : entries) {
    if (is_called(entry.function, query)) pages.push_back(page_of(entry.function));
  }
  const std::string options = options_help();
  for (const std::string_view line : split_text(options, "\n")) {
    if (line.substr(0, 26).find(formatted("--{} ", query)) != line.npos)
      pages.push_back(formatted("{}\n", line.substr(2)));
  }
  if (!pages.empty()) return joined(pages, "\n");
  if (const std::optional<Value> constant = find_builtin(query);
      constant && !constant->is<BuiltinNamespace>())
    return help_on(constant->is<std::string>() ? Value(std::string("dtypes")) : *constant, session);
  if (std::string found = search(entries, query); !found.empty()) return found;
  throw Error("there is no help on '{}'", query)
      .hint("try fewer words, or one of these topics: {}", joined(help_topics()))
      .suggest(query, session.variables().visible_names());
}

}  // namespace

std::string help_on(const Value& topic, Session& session) {
  if (topic.is<None>()) return help_on_words("repl", session);
  if (const auto* words = topic.as<std::string>()) return help_on_words(*words, session);
  if (const Builtin* function = signature_in(topic)) return page_of(*function);
  if (const auto* space = topic.as<BuiltinNamespace>())
    return help_on_words(space->prefix.empty() ? "functions" : std::string(space->prefix), session);
  if (const auto* dtype = topic.as<DType>())
    return formatted("{0} is a dtype of {1}. {0}(x) converts x to it.\n", *dtype,
                     counted(itemsize(*dtype), "byte"));
  return formatted("This is {}. Every function is also a method: x.mean(0) is mean(x, 0).\n",
                   describe(topic));
}

Strings help_topics() {
  Strings topics{"options", "functions"};
  for (const HelpTopic& topic : topic_pages) topics.emplace_back(topic.name);
  return topics;
}

}  // namespace ndc::cli
