#include "engine/interpreter/imports.h"

#include <map>

#include "engine/interpreter/calls/migration_hints.h"
#include "engine/interpreter/calls/registry.h"

namespace ndc::interpreter {
namespace {

/// The function as NumPy or SciPy has it.
const Builtin* as_imported(const Builtin& function) {
  if (function.ufunc != nullptr || function.traits.keeps_names_in_python ||
      function.method == Method::passthrough || function.method == Method::convert ||
      function.method == Method::inspect)
    return &function;
  static std::map<const Builtin*, Builtin> copies;
  Builtin& copy = copies.try_emplace(&function, function).first->second;
  copy.ignores_names = true;
  copy.traits.is_xarray_call = nullptr;
  return &copy;
}

std::optional<Value> find_in(const BuiltinNamespace& space, std::string_view name, Scope& scope) {
  const std::string whole = std::string(space.prefix).append(name);
  // Where ndc's function of a name is not quite NumPy's, NumPy's has a row of its own.
  const std::string exact = "numpy." + whole;
  std::optional<Value> member =
      space.is_imported ? scope.find_builtin(exact) : scope.find_hosted(exact);
  if (!member) member = scope.find_builtin(whole);
  if (!member && (space.shared_names == "*" || is_among(name, space.shared_names)))
    member = scope.find_builtin(std::string(space.shared_prefix).append(name));
  if (auto* const inner = member ? member->as_changeable<BuiltinNamespace>() : nullptr)
    inner->is_imported = space.is_imported;
  if (member && member->is<const Builtin*>() && space.is_imported && space.prefix != "xr.")
    return as_imported(**member->as<const Builtin*>());
  return member;
}

Error missing_module(std::span<const Syntax> path) {
  const Span place = path[0].span.through(path.back().span);
  Strings names;
  for (const Package& package : builtin_packages()) names.emplace_back(package.name);
  const std::string_view advice = alternative_to(path.back().text());
  return Error("ndc has no module '{}'", place.text())
      .hint("{}", advice.empty() ? "it has parts of " + joined(names) : std::string(advice))
      .at(place)
      .as(ExceptionClass::module_not_found_error);
}

BuiltinNamespace module_at(std::span<const Syntax> path, Scope& scope) {
  const auto package = std::ranges::find(builtin_packages(), path[0].text(), &Package::name);
  if (package == builtin_packages().end()) throw missing_module(path.first(1));
  BuiltinNamespace space = package->members;
  space.is_imported = true;
  for (std::size_t length = 2; length <= path.size(); ++length) {
    const Value inner = find_in(space, path[length - 1].text(), scope).value_or(None{});
    if (!inner.is<BuiltinNamespace>()) throw missing_module(path.first(length));
    space = *inner.as<BuiltinNamespace>();
  }
  return space;
}

std::span<const Syntax> path_in(const Syntax& imported) {
  return imported.children.first(imported.children.size() - 1);
}

/// Whether the bare name may now mean something else than NumPy's function of that name.
bool differs_from_numpy(const std::string& name, Scope& scope) {
  if (scope.find_builtin("builtins." + name) || scope.find_builtin("numpy." + name)) return true;
  const Value now = scope.find(name).value_or(None{});
  if (const auto* row = now.as<const Builtin*>(); row && as_imported(**row) != *row) return true;
  return scope.find_variable(name) != nullptr ? now.is<const Builtin*>()
                                              : now.is<BuiltinNamespace>();
}

/// What `from space import *` binds.
Strings public_names(const BuiltinNamespace& space, Scope& scope) {
  Strings names;
  for (const std::string_view name :
       split_text(space.shared_names == "*" ? "" : space.shared_names))
    names.emplace_back(name);
  for (const std::string& whole : scope.visible_names()) {
    if (!whole.starts_with(space.prefix) || whole.find('.', space.prefix.size()) != whole.npos)
      continue;
    // NumPy's names are built in already, so only those that mean something else now are bound.
    if (!space.prefix.empty() || differs_from_numpy(whole, scope))
      names.push_back(whole.substr(space.prefix.size()));
  }
  return names;
}

Error missing_member(const BuiltinNamespace& space, std::string_view module, std::string_view name,
                     Scope& scope) {
  Error error("ndc has no '{}.{}'", module, name);
  if (space.prefix.empty() || space.shared_names == "*") {
    suggest_name(error, name, scope.visible_names());
    return error;
  }
  const std::string_view advice = alternative_to(name);
  if (!advice.empty()) return error.hint("{}", advice);
  Strings members = public_names(space, scope);
  std::ranges::sort(members);
  // In a module of which ndc has little, a name that is near another is more likely missing than
  // misspelt.
  constexpr std::size_t few = 20;
  error.hint("it has {}", joined(members));
  return members.size() > few ? error.suggest(name, members) : std::move(error);
}

void import_members(const Syntax& statement, Scope& scope) {
  const BuiltinNamespace space = module_at(path_in(statement[0]), scope);
  if (statement[1].is(SyntaxKind::symbol)) {
    for (const std::string& name : public_names(space, scope)) {
      if (std::optional<Value> member = find_in(space, name, scope)) scope.bind(name, *member);
    }
    return;
  }
  for (const Syntax& item : statement.children.subspan(1)) {
    const std::string_view name = item[0].text();
    std::optional<Value> member = find_in(space, name, scope);
    if (!member) {
      throw missing_member(space, statement[0].text(), name, scope)
          .at(item[0].span)
          .as(ExceptionClass::import_error);
    }
    scope.bind(item.imported_name().text(), std::move(*member));
  }
}

}  // namespace

void run_import(const Syntax& statement, Scope& scope) {
  if (statement.is(SyntaxKind::importing_from)) return import_members(statement, scope);
  for (const Syntax& item : statement.children) {
    const BuiltinNamespace space = module_at(path_in(item), scope);
    const bool has_own_name = item.children.back().is(SyntaxKind::name);
    scope.bind(item.imported_name().text(),
               has_own_name ? space : module_at(item.children.first(1), scope));
  }
}

Value member_of(const BuiltinNamespace& space, const Syntax& name, Scope& scope) {
  // A prefix is a literal, so its address tells the namespace.
  const std::uint64_t key =
      4 * reinterpret_cast<std::uintptr_t>(space.prefix.data()) + (space.is_imported ? 2 : 1);
  if (name.cache.key == key) return static_cast<const Builtin*>(name.cache.target);
  std::optional<Value> member = find_in(space, name.text(), scope);
  if (!member)
    throw missing_member(space, describe(space), name.text(), scope)
        .as(ExceptionClass::attribute_error);
  if (const auto* function = member->as<const Builtin*>()) name.cache = {key, *function};
  return std::move(*member);
}

}  // namespace ndc::interpreter
