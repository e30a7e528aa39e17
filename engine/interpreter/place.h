#pragma once

#include "engine/interpreter/scope.h"

namespace ndc::interpreter {

struct Write;

enum class Binding : std::uint8_t {
  plain,
  loop_item,  ///< It lasts one step, so it may stay lazy.
  change,     ///< As by `out=a`: the variable is there already, perhaps outside the function.
};

/// A variable, or a part of one such as `a[i].b`. Lists, tuples and dicts on the way to a part are
/// changed in place unless another value shares them, so a write takes no longer for their length.
class Place {
 public:
  struct Step {
    Value key;
    bool is_attribute = false;
  };

  /// Evaluates the target's indices, once.
  Place(const Syntax& target, Scope& scope);
  Place(const Syntax& variable, std::vector<Step> steps, const Span& span, Scope& scope)
      : variable_(variable), steps_(std::move(steps)), span_(span), scope_(scope) {}

  /// Reads it for an update, so the result has no Alias.
  Value load() const;

  void store(Value value, Binding binding);

  /// Changes the list or the dict that is there.
  void change(const std::function<void(Value&)>& edit);

  /// `del` of a part.
  void remove();

 private:
  /// Either `replacement` or `edit` is set.
  struct Change {
    Value* replacement;
    const std::function<void(Value&)>* edit;
    bool keeps_object;  ///< Whether in Python the object in the place is changed, and not replaced.
  };

  void bind(Value value);
  void write(const Change& change);

  /// `outer` is the write as the nearest container with an Alias sees it.
  void write_below(Value& value, std::span<const Step> steps, const Change& change, Write* outer);
  void write_item(Value& container, std::span<const Step> steps, const Change& change,
                  Write* write);
  void replace(Value& value, Value next);

  const Syntax& variable_;
  std::vector<Step> steps_;
  Span span_;
  Scope& scope_;
  NodePtr loop_step_;  ///< A new array that a loop should compute once the old one is released.
};

}  // namespace ndc::interpreter
