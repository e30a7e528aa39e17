#include "engine/interpreter/place.h"

#include <algorithm>

#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/aliasing/lost_changes.h"
#include "engine/interpreter/expressions.h"
#include "engine/interpreter/loops.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/dot_access.h"
#include "engine/interpreter/values/members.h"

namespace ndc::interpreter {
namespace {

/// The array, if it updates `previous` in a way that a loop should evaluate at once.
NodePtr step_between(const Value* previous, const Value& next) {
  const auto* before = previous != nullptr ? previous->as<NodePtr>() : nullptr;
  const auto* after = next.as<NodePtr>();
  return before && after && is_in_loop() && exec::is_step_from(*before, *after) ? *after : nullptr;
}

Value part_at(const Value& container, const Place::Step& step) {
  return step.is_attribute ? attribute_of(container, to_string(step.key))
                           : subscript_of(container, step.key);
}

/// Whether the step leads to an item that the container holds as it is.
bool leads_to_held_item(const Value& container, const Place::Step& step) {
  if (container.is<Sequence>()) return is_item_key(container, step.key);
  return is_dict(container) && is_item_key(container, step.key) && find_item(container, step.key) &&
         !is_coordinate_variable(*container.as<GroupPtr>(), key_name(step.key));
}

void put_held_item(Value& container, const Value& key, Value item) {
  auto* const sequence = container.as_changeable<Sequence>();
  sequence != nullptr ? sequence->set(position_in(container, key), std::move(item))
                      : set_item(container, key, std::move(item));
}

}  // namespace

Place::Place(const Syntax& target, Scope& scope) : Place(target.label(), {}, target.span, scope) {
  if (target.is(SyntaxKind::name)) return;
  for (const Syntax& step : target.children.subspan(1)) {
    const bool is_attribute = step.is(SyntaxKind::attribute);
    steps_.push_back(
        {is_attribute ? Value(std::string(step[0].text())) : evaluate_index(step[0], scope),
         is_attribute});
  }
}

Value Place::load() const {
  Value value = variable_value(variable_, scope_);
  for (const Step& step : steps_) value = read_item(part_at(value, step), value, step.key);
  warn_if_stale(value.alias(), span_);
  value.set_alias(nullptr);
  return value;
}

void Place::store(Value value, Binding binding) {
  if (binding != Binding::loop_item) detach_from_step(value);
  if (steps_.empty() && binding != Binding::change) return bind(std::move(value));
  write({&value, nullptr, binding == Binding::change});
}

void Place::change(const std::function<void(Value&)>& edit) { write({nullptr, &edit, true}); }

void Place::remove() {
  const Value key = steps_.back().key;
  steps_.pop_back();
  change([&](Value& container) { delete_item(container, key); });
}

void Place::bind(Value value) {
  const std::string_view name = variable_.text();
  if (const auto* array = value.as<NodePtr>(); array && !(*array)->as<op::Leaf>()) {
    exec::limit_growth(*array);
    const auto own = scope_.variables().find(name);
    loop_step_ = step_between(own != scope_.variables().end() ? &own->second : nullptr, value);
  }
  scope_.bind(name, std::move(value));
  if (loop_step_) exec::take_step(std::exchange(loop_step_, nullptr));
}

void Place::write(const Change& change) {
  Value* const variable = scope_.find_variable(variable_.text());
  if (variable == nullptr) {
    Value builtin = variable_value(variable_, scope_);
    write_below(builtin, steps_, change, nullptr);
    return bind(std::move(builtin));
  }
  require_lasting_change(variable_, *variable);
  write_below(*variable, steps_, change, nullptr);
  // The variable has now released the old array, so its memory may be reused.
  if (loop_step_) exec::take_step(std::exchange(loop_step_, nullptr));
}

void Place::write_below(Value& value, std::span<const Step> steps, const Change& change,
                        Write* outer) {
  Write own{span_, is_shared(value.alias()) ? value.alias() : nullptr};
  const AliasPtr alias = value.alias();
  // The write is recorded only for the innermost object that has an Alias.
  if (alias && outer != nullptr) outer->target = nullptr;
  if (own.target && change.replacement != nullptr) own.source = change.replacement->alias();
  Write* const write = alias ? &own : outer;
  if (!steps.empty()) {
    write_item(value, steps, change, write);
  } else {
    if (write != nullptr && write->target && !value.is<NodePtr>())
      *write = {span_, alias_of_structure(write->target), true};
    change.edit != nullptr ? (*change.edit)(value) : replace(value, std::move(*change.replacement));
  }
  value.set_alias(own.target ? after_write(alias, own) : alias);
}

void Place::write_item(Value& container, std::span<const Step> steps, const Change& change,
                       Write* write) {
  const Value& key = steps[0].key;
  const bool is_attribute = steps[0].is_attribute;
  const bool is_last = steps.size() == 1 && change.replacement != nullptr;
  if (write != nullptr && write->target) {
    const bool sets_attributes = is_attribute && to_string(key) == "attrs";
    const bool is_splice = container.is<Sequence>() && !leads_to_held_item(container, steps[0]);
    write->target = sets_attributes ? nullptr
                    : is_splice     ? alias_of_structure(write->target)
                                    : alias_of_item(write->target, container, key);
    write->rebinds_item = is_last && (is_splice || !change.keeps_object) &&
                          (container.is<Sequence>() || is_member_key(container, key));
  }
  if ((!is_last || change.keeps_object) && leads_to_held_item(container, steps[0])) {
    Value item = subscript_of(container, key);
    // While the container has something else there, nothing but `item` holds the item.
    put_held_item(container, key, integer(0));
    return run_then([&] { write_below(item, steps.subspan(1), change, write); },
                    [&] { put_held_item(container, key, std::move(item)); });
  }
  Value item = is_last ? std::move(*change.replacement) : part_at(container, steps[0]);
  if (!is_last) {
    if (in_python() && !is_attribute && is_copied_by_index(container, key))
      throw change_of_copy(span_);
    write_below(item, steps.subspan(1), change, write);
  }
  if (!is_attribute && set_item_in_place(container, key, item)) return;
  replace(container, is_attribute ? with_attribute(container, to_string(key), item)
                                  : with_item(container, key, item));
}

void Place::replace(Value& value, Value next) {
  if (const auto* array = next.as<NodePtr>()) {
    exec::limit_growth(*array);
    loop_step_ = step_between(&value, next);
  }
  value = std::move(next);
}

}  // namespace ndc::interpreter
