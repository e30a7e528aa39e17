#include "engine/interpreter/scope.h"

#include <algorithm>

#include "engine/interpreter/calls/migration_hints.h"
#include "engine/interpreter/calls/registry.h"

namespace ndc::interpreter {

Scope::Scope(std::shared_ptr<Scope> home, std::shared_ptr<const Names> locals)
    : outer_(home.get()), home_(std::move(home)), locals_(std::move(locals)) {}

Scope::~Scope() {
  // Closures can form a chain of any length, which recursion would overflow the stack to free.
  static std::vector<Variables>* waiting = nullptr;
  if (waiting != nullptr) {
    waiting->push_back(std::move(variables_));
    return;
  }
  std::vector<Variables> later;
  waiting = &later;
  variables_.clear();
  while (!later.empty()) {
    const Variables next = std::move(later.back());
    later.pop_back();
  }
  waiting = nullptr;
}

std::shared_ptr<Scope> Scope::share() { return {weak_from_this().lock(), this}; }

void Scope::bind(std::string_view name, Value value) {
  if (auto* closure = value.as_changeable<Closure>(); closure && closure->home.get() == this)
    closure->home = nullptr;
  const auto found = variables_.find(name);
  (found != variables_.end() ? found->second : variables_[std::string(name)]) = std::move(value);
}

void Scope::rebind(std::string_view name, Value value) {
  Scope* const owner = locate(name).owner;
  (owner != nullptr ? owner : this)->bind(name, std::move(value));
}

std::uint64_t Scope::new_version() {
  static std::uint64_t last = 0;
  return ++last;
}

Value* Scope::resolve(const Syntax& name) {
  const auto found = variables_.find(name.text());
  if (found == variables_.end() || outer_ == nullptr) return nullptr;
  name.cache = {version_, &found->second};
  return &found->second;
}

void Scope::restore(Variables variables) {
  version_ = new_version();
  variables_ = std::move(variables);
}

void Scope::unbind(std::string_view name) {
  version_ = new_version();
  if (variables_.erase(std::string(name)) == 0)
    throw Error("there is no variable '{}'", name).as(ExceptionClass::name_error);
}

Scope::Found Scope::search(std::string_view name) {
  for (Scope* scope = this; scope->outer_ != nullptr; scope = scope->outer_) {
    const auto found = scope->variables_.find(name);
    if (found != scope->variables_.end()) return {scope, &found->second};
    if (scope->locals_ != nullptr && scope->locals_->contains(name)) return {scope, nullptr};
  }
  return {};
}

Scope::Found Scope::locate(std::string_view name) {
  const Found found = search(name);
  if (found.owner == nullptr || found.value != nullptr) return found;
  if (found.owner->outer_->find_variable(name) == nullptr) return {};
  throw Error(
      "'{}' is assigned in this function, so it is not the outer '{}', and has no value yet", name,
      name)
      .hint("pass it as an argument, and return the new value")
      .as(ExceptionClass::name_error);
}

Value* Scope::find_variable(std::string_view name) { return locate(name).value; }

Value Scope::lookup(std::string_view name) {
  if (std::optional<Value> value = find(name)) return std::move(*value);
  Error error("unknown name '{}'", name);
  // Any one letter is a single edit from any other, and is most likely a forgotten input.
  if (name.size() > 1) {
    suggest_name(error, name, visible_names());
  } else {
    error.hint("assign to it first, or add {}=FILE to the command line", name);
  }
  throw error.as(ExceptionClass::name_error);
}

Value Scope::lookup_builtin(std::string_view name) {
  if (outer_ != nullptr) return outer_->lookup_builtin(name);
  if (std::optional<Value> value = find_builtin(name)) return std::move(*value);
  Error error("unknown function '{}'", name);
  suggest_name(error, name, visible_names());
  throw error.as(ExceptionClass::attribute_error);
}

std::optional<Value> Scope::find(std::string_view name) {
  const auto [owner, value] = locate(name);
  if (value == nullptr) {
    // Where Python's own function of a name is not NumPy's, it has a row of its own.
    std::optional<Value> exact =
        in_python() ? find_builtin(std::string("builtins.").append(name)) : std::nullopt;
    return exact ? exact : find_builtin(name);
  }
  const auto* closure = value->as<Closure>();
  if (closure != nullptr && !closure->home) return Closure{closure->definition, owner->share()};
  return *value;
}

std::optional<Value> Scope::find_builtin(std::string_view name) {
  std::optional<Value> hosted = find_hosted(name);
  return hosted ? hosted : interpreter::find_builtin(name);
}

std::optional<Value> Scope::find_hosted(std::string_view name) {
  if (outer_ != nullptr) return outer_->find_hosted(name);
  const auto found = variables_.find(name);
  return found != variables_.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<std::string> Scope::visible_names() const {
  std::vector<std::string> names;
  for (const auto& variable : variables_) names.push_back(variable.first);
  const std::vector<std::string> others = outer_ ? outer_->visible_names() : builtin_names();
  names.insert(names.end(), others.begin(), others.end());
  return names;
}

}  // namespace ndc::interpreter
