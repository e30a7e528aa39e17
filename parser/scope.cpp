#include "parser/scope.h"

#include <algorithm>

#include "parser/builtins/table.h"

namespace ndc {
namespace {

/// For parts of NumPy that have no counterpart by that name.
constexpr std::array<std::array<std::string_view, 2>, 6> alternatives{{
    {"poly1d", "a polynomial is an array of coefficients; evaluate it with polyval(p, x)"},
    {"polynomial",
     "use polyfit, polyval and roots, whose coefficients run from the highest power down"},
    {"ma", "there are no masked arrays; use where=, x[mask], or NaN with nanmean and its kin"},
    {"matrix", "use a 2-D array, and @ for the matrix product"},
    {"vectorize", "write the expression on whole arrays, with where() for any branches"},
    {"testing", "write assert allclose(a, b), or assert array_equal(a, b)"},
}};

void suggest_builtin(Error& error, std::string_view name, const std::vector<std::string>& names) {
  for (const auto& [missing, advice] : alternatives) {
    if (name != missing) continue;
    error.hint("{}", advice);
    return;
  }
  // `inv` is far from `linalg.inv` in letters, and is surely what was meant.
  const std::string ending = formatted(".{}", name.substr(name.rfind('.') + 1));
  const auto member = std::find_if(names.begin(), names.end(), [&](const std::string& other) {
    return other.ends_with(ending);
  });
  member == names.end() ? error.suggest(name, names) : error.hint("did you mean '{}'?", *member);
}

}  // namespace

Scope Scope::inside(Scope& enclosing) {
  Scope scope(&enclosing);
  scope.enclosing_ = &enclosing;
  return scope;
}

void Scope::bind(std::string_view name, Value value) {
  variables_.insert_or_assign(std::string(name), std::move(value));
}

void Scope::unbind(std::string_view name) {
  if (variables_.erase(std::string(name)) == 0) throw Error("there is no variable '{}'", name);
}

void Scope::absorb(Scope&& other) {
  for (auto& [name, value] : other.variables_) {
    Scope* owner = this;
    while (owner->enclosing_ != nullptr && !owner->variables_.contains(name))
      owner = owner->enclosing_;
    owner->bind(name, std::move(value));
  }
}

Value Scope::lookup(std::string_view name) const {
  if (std::optional<Value> value = find(name)) return std::move(*value);
  Error error("unknown name '{}'", name);
  // Any one letter is a single edit from any other, and is most likely a forgotten input.
  if (name.size() > 1) {
    suggest_builtin(error, name, visible_names());
  } else {
    error.hint("assign to it first, or add {}=FILE to the command line", name);
  }
  throw std::move(error);
}

Value Scope::lookup_builtin(std::string_view name) const {
  if (outer_ != nullptr) return outer_->lookup_builtin(name);
  if (std::optional<Value> value = find(name)) return std::move(*value);
  Error error("unknown function '{}'", name);
  suggest_builtin(error, name, visible_names());
  throw std::move(error);
}

std::optional<Value> Scope::find(std::string_view name) const {
  if (const auto found = variables_.find(name); found != variables_.end()) return found->second;
  return outer_ != nullptr ? outer_->find(name) : find_builtin(name);
}

std::vector<std::string> Scope::visible_names() const {
  std::vector<std::string> names;
  for (const auto& variable : variables_) names.push_back(variable.first);
  const std::vector<std::string> others = outer_ ? outer_->visible_names() : builtin_names();
  names.insert(names.end(), others.begin(), others.end());
  return names;
}

}  // namespace ndc
