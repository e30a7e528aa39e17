#include "cli/repl/entry_completion.h"

#include <cctype>

#include "cli/commands/completion.h"
#include "cli/repl/commands.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/values/groups.h"
#include "parser/tokens.h"

namespace ndc::cli {
namespace {

/// Where the text of the string that is still open begins.
std::optional<std::size_t> open_string_in(std::string_view text) {
  std::optional<std::size_t> start;
  for (std::size_t place = 0; place < text.size(); ++place) {
    if (start && text[place] == '\\') {
      ++place;
    } else if (start ? text[place] == text[*start - 1]
                     : text[place] == '"' || text[place] == '\'') {
      start = start ? std::nullopt : std::optional(place + 1);
    }
  }
  return start;
}

/// The names and dots at the end of the text.
std::string_view trailing_path(std::string_view text) {
  const auto is_part = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte == '.' || byte >= 0x80;
  };
  return text.substr(text.rend() - std::find_if_not(text.rbegin(), text.rend(), is_part));
}

/// The value of `a.b.c`, where that is a variable and its members. Otherwise None.
Value value_at(std::string_view path, Scope& scope) {
  const std::vector<std::string_view> names = split_text(path, ".");
  Value value = names.empty() ? None{} : scope.find(names[0]).value_or(None{});
  for (std::size_t index = 1; index < names.size(); ++index) {
    const std::string name(names[index]);
    if (const auto* space = value.as<BuiltinNamespace>()) {
      value = scope.find_builtin(std::string(space->prefix) + name).value_or(None{});
    } else if (name == "attrs") {
      value = call(*find_function(name), {{.value = value}});
    } else {
      value =
          value.is<GroupPtr>() ? find_member(*value.as<GroupPtr>(), name).value_or(None{}) : None{};
    }
  }
  return value;
}

/// Those with that prefix, without it.
Strings names_under(std::string_view prefix, const Strings& names) {
  Strings inner;
  for (const std::string& name : names) {
    if (name.starts_with(prefix) && is_variable_name(name.substr(prefix.size())))
      inner.push_back(name.substr(prefix.size()));
  }
  return inner;
}

Strings names_after_dot(const Value& owner, std::string_view start, Scope& scope) {
  if (const auto* space = owner.as<BuiltinNamespace>())
    return names_under(space->prefix, builtin_names());
  if (const auto* group = owner.as<GroupPtr>()) {
    // Members would be lost among all the functions.
    Strings members = completions_of(start, names_under("", (*group)->names()));
    if (!members.empty()) return members;
  }
  const Strings all = scope.visible_names();
  Strings names = names_under(formatted("{}.", type_name(owner)), all);
  if (owner.is<std::string>() || owner.is<const Builtin*>()) return names;
  for (const std::string& name : names_under("", all)) {
    const Value* own = scope.find_variable(name);
    if (own != nullptr ? own->is<Closure>()
                       : name.starts_with(start) && find_function(name) != nullptr)
      names.push_back(name);
  }
  return names;
}

Completions complete_or_throw(const std::string& before, Scope& scope) {
  if (before.starts_with(':') && before.find(' ') == before.npos)
    return {before, completions_of(before, Commands::names())};
  if (before.starts_with(":save ")) {
    const std::string start = before.substr(before.find(' ') + 1);
    return {start, complete_address(start)};
  }
  if (const std::optional<std::size_t> opening = open_string_in(before)) {
    const std::string start = before.substr(*opening);
    const std::string_view lead = std::string_view(before).substr(0, *opening - 1);
    const Value owner = lead.ends_with('[')
                            ? value_at(trailing_path(lead.substr(0, lead.size() - 1)), scope)
                            : None{};
    const auto* group = owner.as<GroupPtr>();
    if (group == nullptr) return {start, complete_address(start)};
    const std::string folder = before_last_name(start);
    Strings names = (*group)->names();
    if (completions_of(start, names).empty() && !folder.empty()) {
      const GroupPtr inner = plain_group_in(member_at(*group, folder));
      names = inner ? inner->names() : Strings();
      for (std::string& name : names) name.insert(0, folder);
    }
    return {start, completions_of(start, names)};
  }
  const std::string_view path = trailing_path(before);
  const std::string start(unqualified_name(path));
  if (!path.empty() && std::isdigit(static_cast<unsigned char>(path.front())) != 0) return {};
  if (path.size() > start.size())
    return {start,
            completions_of(start, names_after_dot(value_at(path.substr(0, path.rfind('.')), scope),
                                                  start, scope))};
  Strings names = names_under("", scope.visible_names());
  for (const std::string_view word :
       split_text("assert break continue def elif else False None return True while"))
    names.emplace_back(word);
  return {start, completions_of(start, names)};
}

}  // namespace

Completions complete_entry(const std::string& before, Session& session) {
  try {
    return complete_or_throw(before, session.variables());
  } catch (const Error&) {
    return {};
  }
}

}  // namespace ndc::cli
