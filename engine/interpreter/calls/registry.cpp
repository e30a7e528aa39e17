#include "engine/interpreter/calls/registry.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/object.h"

namespace ndc::interpreter {
namespace {

std::span<const Family> installed_families;
std::span<const Package> installed_packages;
const Constants& (*installed_constants)() = nullptr;

/// The function under that one of its names, if it has it.
std::optional<Builtin> if_named(const Builtin& function, std::string_view wanted) {
  if (function.ufunc == nullptr && function.name.find(wanted) == function.name.npos)
    return std::nullopt;
  for (const std::string_view name : names_of(function)) {
    if (name != wanted) continue;
    Builtin found = function;
    found.name = name;
    return found;
  }
  return std::nullopt;
}

std::optional<Builtin> search_families(std::string_view wanted, bool common) {
  static std::vector<Builtins> made(installed_families.size());
  for (std::size_t number = 0; number < installed_families.size(); ++number) {
    const Family& family = installed_families[number];
    if (family.is_common != common) continue;
    if (family.find != nullptr) {
      if (const std::optional<Builtin> found = family.find(wanted)) return if_named(*found, wanted);
      continue;
    }
    if (made[number].empty()) made[number] = family.functions();
    for (const Builtin& function : made[number]) {
      if (std::optional<Builtin> found = if_named(function, wanted)) return found;
    }
  }
  return std::nullopt;
}

}  // namespace

void install_builtins(std::span<const Family> families, const Constants& (*constants)(),
                      std::span<const Package> packages) {
  installed_packages = packages;
  installed_families = families;
  installed_constants = constants;
}

std::string_view type_name(const Value& value) {
  if (const auto* function = value.as<const Builtin*>(); function && (*function)->ufunc != nullptr)
    return "ufunc";
  if (const auto* object = value.as<ObjectPtr>()) return (*object)->type_name();
  if (value.is<DType>()) return "dtype";
  if (value.is<std::string>()) return "str";
  if (is_text_array(value)) return "strings";
  if (is_dict(value)) return "dict";
  return is_list(value) ? "list" : is_tuple(value) ? "tuple" : "ndarray";
}

Builtins all_with(Method method, Builtins functions) {
  for (Builtin& function : functions) function.method = method;
  return functions;
}

std::span<const Family> builtin_families() { return installed_families; }

std::span<const Package> builtin_packages() { return installed_packages; }

std::vector<std::string_view> names_of(const Builtin& function) {
  std::vector<std::string_view> names = split_text(function.name);
  for (const std::string_view alias :
       split_text(function.ufunc != nullptr ? function.ufunc->info.alias : ""))
    names.push_back(alias);
  return names;
}

std::optional<Value> find_builtin(std::string_view name) {
  // Its keys are those of the two tables.
  static std::unordered_map<std::string_view, Value> resolved;
  if (const auto found = resolved.find(name); found != resolved.end()) return found->second;
  for (const Constant& constant : installed_constants()) {
    if (constant.name == name) return resolved[constant.name] = constant.value(constant.name);
  }
  const Builtin* function = find_function(name);
  if (function == nullptr) return std::nullopt;
  return resolved[function->name] = function;
}

const Builtin* find_function(std::string_view name) {
  // A program uses few of them, and a table of all would make every run start a tenth slower.
  static std::map<std::string, std::optional<Builtin>, std::less<>> known;
  auto found = known.find(name);
  if (found == known.end()) {
    const std::optional<Builtin> common = search_families(name, true);
    found = known.emplace(name, common ? common : search_families(name, false)).first;
  }
  const std::optional<Builtin>& function = found->second;
  return function ? &*function : nullptr;
}

const Builtin* find_method(const Value& receiver, std::string_view name) {
  const auto method_of = [&](std::string_view type) {
    return find_function(std::string(type).append(".").append(name));
  };
  const std::string_view type = type_name(receiver);
  const auto own_method = [&] { return type != "ndarray" ? method_of(type) : nullptr; };
  // On a named array, as in xarray, a function such as `count` hides the elements' own method.
  if (const Builtin* method = receiver.kind() == nullptr ? own_method() : nullptr) return method;
  // A search that fails builds every family, so the few methods of arrays are looked for last.
  const Builtin* function = find_function(name);
  if (function != nullptr && !function->traits.has_own_method) return function;
  const Builtin* method = own_method();
  return method != nullptr ? method : method_of("ndarray");
}

std::vector<std::string> builtin_names() {
  std::vector<std::string> names;
  for (const Constant& constant : installed_constants()) names.emplace_back(constant.name);
  for (const Family& family : installed_families) {
    for (const Builtin& function : family.functions()) {
      for (const std::string_view name : names_of(function)) names.emplace_back(name);
    }
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace ndc::interpreter
