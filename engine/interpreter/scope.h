#pragma once

#include <algorithm>
#include <map>

#include "engine/interpreter/calls/builtin.h"
#include "parser/names.h"

namespace ndc::interpreter {

/// Variables, which hide those of the scope around them and the built-in names. What the host has
/// bound in the outermost scope counts as built in.
class Scope : public std::enable_shared_from_this<Scope> {
 public:
  /// Names are so short that calling memcmp takes longer than comparing them.
  struct NameOrder {
    using is_transparent = void;
    bool operator()(std::string_view left, std::string_view right) const {
      return std::lexicographical_compare(left.begin(), left.end(), right.begin(), right.end(),
                                          [](char one, char other) { return one < other; });
    }
  };
  using Variables = std::map<std::string, Value, NameOrder>;

  explicit Scope(Scope* outer = nullptr) : outer_(outer) {}

  /// For a call. `locals` hide outer variables even before they are bound, as in Python.
  Scope(std::shared_ptr<Scope> home, std::shared_ptr<const Names> locals);

  ~Scope();
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  /// For a function that is defined here. It keeps the scope of a call alive.
  std::shared_ptr<Scope> share();

  void bind(std::string_view name, Value value);

  /// Gives a variable its value after a change such as `a[i] = v`, in the scope that has it.
  void rebind(std::string_view name, Value value);

  /// Throws if this very scope has no such variable.
  void unbind(std::string_view name);

  /// Null if the name is unknown or built in.
  Value* find_variable(std::string_view name);

  struct Found {
    Scope* owner = nullptr;  ///< Null if the name is unknown or built in.
    Value* value = nullptr;  ///< Null too for a function's local that has no value yet.
  };

  /// As find_variable(), but it never throws.
  Found search(std::string_view name);

  /// Null unless this very scope has it. The name remembers where it is.
  [[gnu::always_inline]] Value* own_variable(const Syntax& name) {
    return name.cache.key == version_
               ? const_cast<Value*>(static_cast<const Value*>(name.cache.target))
               : resolve(name);
  }

  /// Throws, suggesting the nearest name, if there is none.
  Value lookup(std::string_view name);

  /// As lookup(), for `np.name` and method calls, where variables hide nothing.
  Value lookup_builtin(std::string_view name);

  std::optional<Value> find(std::string_view name);
  std::optional<Value> find_builtin(std::string_view name);

  /// Only among what the host has bound, which is quick even if there is none.
  std::optional<Value> find_hosted(std::string_view name);

  /// The variables, and all that is built in.
  std::vector<std::string> visible_names() const;

  const Variables& variables() const { return variables_; }
  void restore(Variables variables);

 private:
  /// As search(), but it has both or neither.
  Found locate(std::string_view name);

  Value* resolve(const Syntax& name);
  static std::uint64_t new_version();

  /// No other scope has had it, and it changes when a variable goes.
  std::uint64_t version_ = new_version();
  Scope* outer_;
  std::shared_ptr<Scope> home_;
  std::shared_ptr<const Names> locals_;

  /// A Closure whose home is this scope has none here, or the two would keep each other alive.
  Variables variables_;
};

}  // namespace ndc::interpreter
