#include "engine/interpreter/values/equality.h"

#include <algorithm>

#include "engine/graph/reductions.h"
#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/calls/builtin.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/members.h"
#include "engine/interpreter/values/operators.h"

namespace ndc::interpreter {
namespace {

bool is_same_dtype(DType dtype, const Value& other) {
  if (const auto* spelling = other.as<std::string>()) return find_dtype(*spelling) == dtype;
  if (const auto* function = other.as<const Builtin*>())
    return (*function)->traits.as_dtype == dtype;
  return other.is<DType>() && *other.as<DType>() == dtype;
}

bool have_same_items(const Interval& left, const Interval& right) {
  return left.count == right.count && (left.count < 1 || left.start == right.start) &&
         (left.count < 2 || left.step == right.step);
}

/// The keys or the items of a dict, which compare in any order.
Value as_dict(const Value& view) {
  Value dict = dictionary_of({});
  if (view.as<Sequence>()->fields().title == "dict_items") {
    update_dict(dict, view);
  } else {
    for (const Value& key : items_of(view)) set_item(dict, key, None{});
  }
  return dict;
}

}  // namespace

bool are_equal(const Value& left, const Value& right) {
  for (const Value* operand : {&left, &right}) warn_if_stale(operand->alias(), CurrentSpan::get());
  if (const auto* dtype = left.as<DType>()) return is_same_dtype(*dtype, right);
  if (const auto* dtype = right.as<DType>()) return is_same_dtype(*dtype, left);
  if (left.is<Sequence>() && right.is<Sequence>()) {
    const std::vector<Value>& first = left.as<Sequence>()->items();
    const std::vector<Value>& second = right.as<Sequence>()->items();
    if (const std::string_view title = left.as<Sequence>()->fields().title;
        in_python() && (is_dict_view(left) || is_dict_view(right)))
      return title == right.as<Sequence>()->fields().title && title != "dict_values" &&
             are_equal(as_dict(left), as_dict(right));
    return is_tuple(left) == is_tuple(right) &&
           std::equal(first.begin(), first.end(), second.begin(), second.end(), are_equal);
  }
  const bool has_array = left.is<NodePtr>() || right.is<NodePtr>();
  if ((left.is<Number>() && right.is<Number>()) ||
      (are_ufunc_operands(left, right) && (has_array || !in_python())) ||
      (left.is<NodePtr>() && holds_text(right) && !is_number(to_array(left)->dtype())) ||
      (right.is<NodePtr>() && holds_text(left) && !is_number(to_array(right)->dtype()))) {
    return to_truth(apply_binary("==", left, right));
  }
  if (left.content().index() != right.content().index()) return false;
  if (left.is<Range>())
    return have_same_items(left.as<Range>()->positions, right.as<Range>()->positions);
  if (left.is<GroupPtr>()) {
    const std::vector<Value> keys = keys_of(left);
    return keys.size() == keys_of(right).size() && std::ranges::all_of(keys, [&](const Value& key) {
             const std::optional<Value> theirs =
                 is_member_key(right, key) ? find_item(right, key) : std::nullopt;
             return theirs && are_equal(subscript_of(left, key), *theirs);
           });
  }
  if (const auto* object = left.as<ObjectPtr>()) return *object == *right.as<ObjectPtr>();
  if (const auto* text = left.as<std::string>()) return *text == to_string(right);
  if (const auto* function = left.as<const Builtin*>())
    return (*function)->name == (*right.as<const Builtin*>())->name;
  if (const auto* closure = left.as<Closure>())
    return closure->definition == right.as<Closure>()->definition;
  return !left.is<PicturePtr>() || *left.as<PicturePtr>() == *right.as<PicturePtr>();
}

bool is_same_object(const Value& left, const Value& right) {
  const auto is_unique = [](const Value& value) {
    return value.is<None>() || value.is<Ellipsis>() || value.is<DType>() ||
           value.is<const Builtin*>() || value.is<ObjectPtr>() ||
           std::get_if<bool>(value.as<Number>()) != nullptr;
  };
  if (!is_unique(left) && !is_unique(right)) {
    throw Error("'is' can only test for None, True, False, a dtype or a class")
        .hint("to compare, write ==")
        .uncatchable();
  }
  const bool are_alike = left.content().index() == right.content().index() || !in_python();
  return is_unique(left) && is_unique(right) && are_alike && are_equal(left, right);
}

bool is_in(const Value& item, const Value& container) {
  if (const auto* text = container.as<std::string>()) {
    return text->find(to_string(item)) != std::string::npos;
  }
  if (is_dict(container)) return dictionary_in(container)->entry(key_name(item)) != nullptr;
  if (container.kind() && item.is<Number>()) {
    // A sparse array declines `== 0`.
    return to_truth(item) ? to_truth(call("any", {call("equal", {container, item})}))
                          : !to_truth(call("all", {container}));
  }
  if (container.is<NodePtr>() || container.is<Range>()) {
    return to_truth(reduce_any(apply_ufunc("equal", {to_array(container), to_operand(item)}), {}));
  }
  const Items items = items_in(container);
  for (Index index = 0; index < items.count; ++index) {
    if (are_equal(item, items.at(index))) return true;
  }
  return false;
}

}  // namespace ndc::interpreter
