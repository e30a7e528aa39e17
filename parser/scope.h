#pragma once

#include <map>

#include "parser/builtins/builtin.h"

namespace ndc {

/// Variables, which hide those of the scope around them and the built-in names.
class Scope {
 public:
  explicit Scope(const Scope* outer = nullptr) : outer_(outer) {}

  /// For a comprehension, whose own variables are only those that it binds itself.
  static Scope inside(Scope& enclosing);

  void bind(std::string_view name, Value value);

  /// Throws if this very scope has no such variable.
  void unbind(std::string_view name);

  /// Takes over the variables of another scope. Inside a comprehension, those that are not its own
  /// go to the enclosing scope.
  void absorb(Scope&& other);

  /// Throws, suggesting the nearest name, if there is none.
  Value lookup(std::string_view name) const;

  /// As lookup(), for `np.name` and method calls, where variables hide nothing. What the host has
  /// bound in the outermost scope counts as built in.
  Value lookup_builtin(std::string_view name) const;

 private:
  std::optional<Value> find(std::string_view name) const;
  std::vector<std::string> visible_names() const;

  const Scope* outer_;
  Scope* enclosing_ = nullptr;
  std::map<std::string, Value, std::less<>> variables_;
};

}  // namespace ndc
