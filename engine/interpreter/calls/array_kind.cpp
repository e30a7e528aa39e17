#include "engine/interpreter/calls/array_kind.h"

#include <algorithm>
#include <typeinfo>

#include "engine/exec/evaluate.h"
#include "engine/graph/placement.h"
#include "engine/interpreter/datasets/tables.h"
#include "engine/interpreter/kinds/label_matching.h"
#include "engine/interpreter/kinds/named.h"
#include "engine/interpreter/kinds/sparse.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/member_cache.h"
#include "engine/storage/groups/structure.h"

namespace ndc::interpreter {
namespace {

bool any_item(const Value& value, bool (*test)(const Value&)) {
  const auto* sequence = value.as<Sequence>();
  if (sequence == nullptr) return test(value);
  return std::any_of(sequence->items().begin(), sequence->items().end(),
                     [test](const Value& item) { return any_item(item, test); });
}

bool are_of_one_class(const ArrayKind& first, const ArrayKind& second) {
  return typeid(first) == typeid(second);
}

/// Adds one kind of each class.
void gather_kinds(const Value& value, std::vector<KindPtr>& kinds) {
  if (const auto* sequence = value.as<Sequence>()) {
    for (const Value& item : sequence->items()) gather_kinds(item, kinds);
  }
  const auto is_alike = [&](const KindPtr& kind) { return are_of_one_class(*kind, *value.kind()); };
  if (value.kind() && std::none_of(kinds.begin(), kinds.end(), is_alike))
    kinds.push_back(value.kind());
}

Value with_allocator(Value value, AllocatorPtr allocator) {
  NodePtr& array = *value.as_changeable<NodePtr>();
  Placement placement = placement_of(*array);
  placement.allocator = std::move(allocator);
  array = placed(std::move(array), std::move(placement));
  return value;
}

Value as_plain(const Value& value) {
  if (!value.kind()) return value;
  const NodePtr& array = *value.as<NodePtr>();
  array->type().validate();
  return with_allocator(array, nullptr);
}

Error all_declined(const Request& request, const ArrayKind& first) {
  Strings operands;
  for (const Argument& argument : request.arguments()) {
    const bool is_option = !argument.keyword.empty() && !has_kind(argument.value);
    if (is_option ||
        (request.given().role_of(argument) == Role::indices && is_indexing(request.method())) ||
        !is_numeric(argument.value))
      continue;
    const auto* list = has_kind(argument.value) ? argument.value.as<Sequence>() : nullptr;
    operands.push_back(describe(argument.value) +
                       (list != nullptr ? formatted(" with a {} array", first.name()) : ""));
  }
  return Error("{} is not defined for {}", request.name(), joined(operands, " and "))
      .hint("{}", first.advice(request));
}

Value ask_kinds(const Builtin& function, const std::vector<Argument>& given) {
  std::vector<KindPtr> kinds;
  for (const Argument& argument : given) gather_kinds(argument.value, kinds);
  if (kinds.empty()) return call_plainly(function, given);
  const Request request(function, given);
  // The items of a list become the rows of one array, so their coordinates must agree.
  if (function.method == Method::convert)
    return request.with([](const Argument& argument) {
      return with_each(LabelMatcher().matched(argument.value), as_plain);
    });
  for (const KindPtr& kind : kinds) {
    std::optional<Value> result = kind->answer(request);
    if (!result) continue;
    AllocatorPtr allocator = result->kind() ? result->kind()->allocator() : nullptr;
    return allocator ? with_allocator(std::move(*result), std::move(allocator))
                     : std::move(*result);
  }
  throw all_declined(request, *kinds.front());
}

std::vector<Argument> replaced(const std::vector<Argument>& given,
                               const Request::Replace& replace) {
  std::vector<Argument> others;
  others.reserve(given.size());
  for (const Argument& argument : given)
    others.push_back({argument.keyword, replace(argument), argument.span, argument.target});
  return others;
}

Value ask_with(const Builtin& function, const std::vector<Argument>& given,
               const Request::Replace& replace, const std::vector<Argument>& added) {
  std::vector<Argument> others = replaced(given, replace);
  others.insert(others.end(), added.begin(), added.end());
  Value result = ask_kinds(function, others);
  for (std::size_t index = 0; index < given.size(); ++index)
    given[index].changed = std::move(others[index].changed);
  return result;
}

/// A dict that is a subscript or an option does not stand for its only array, as an operand does.
bool stays_a_dict(const Builtin& function, const std::vector<Argument>& given,
                  const Argument& argument) {
  if (is_indexing(function.method)) return dictionary_in(argument.value) != nullptr;
  if (!is_dict(argument.value) || function.method == Method::call ||
      function.method == Method::compare_each)
    return false;
  // The kinds must still check how a named array in it lines up.
  if (has_kind(with_groups_opened(argument.value))) return false;
  const Arguments matched(function, given);
  return matched.role_of(argument) == Role::option && &argument != &matched.subject();
}

}  // namespace

const Ufunc* Request::ufunc() const {
  const auto* receiver =
      function_.name.starts_with("ufunc.") ? given_[{}].as<const Builtin*>() : nullptr;
  return (receiver != nullptr ? **receiver : function_).ufunc;
}

std::string Request::name() const {
  const std::string_view own = function_.name;
  const Ufunc* const applied = ufunc();
  if (applied == nullptr)
    return std::string(own.starts_with("ndarray.") ? unqualified_name(own) : own);
  return formatted("{}{}", applied->info.name,
                   function_.ufunc != nullptr ? "" : own.substr(own.find('.')));
}

Value Request::with(const Replace& replace, const std::vector<Argument>& added) const {
  return ask_with(function_, arguments_, replace, added);
}

std::optional<Selection> Request::rearrangement(const Replace& replace) const {
  const std::vector<Argument> others = replaced(arguments_, replace);
  const Arguments plain(function_, others);
  plain.require_axis_number();
  const std::optional<AxisOrder> order = function_.traits.axis_order(plain);
  if (!order) return std::nullopt;
  const Shape shape = shape_in(subject().value);
  Selection selection{Shape(order->sources.size(), 1), std::vector<Selection::Part>(shape.size())};
  for (int target = 0; target < std::ssize(order->sources); ++target) {
    const int source = order->sources[target];
    if (source == AxisOrder::new_axis) continue;
    selection.parts[source] = {
        Slice{.step = contains(order->reversed, source) ? -1 : 1}.within(shape[source]), target};
    selection.shape[target] = shape[source];
  }
  return selection;
}

std::vector<Value> Request::parts_to_join() const {
  const std::vector<const Argument*> second = given_.with_role(Role::part);
  return second.empty() ? items_of(subject().value)
                        : std::vector{subject().value, second[0]->value};
}

std::optional<Joining> Request::joining(int ndim, const Replace& replace) const {
  // Only the axis matters, and replacing the parts could repeat a warning about them.
  const std::vector<Argument> others = replaced(arguments_, [&](const Argument& argument) {
    return given_.role_of(argument) == Role::axis ? replace(argument) : argument.value;
  });
  const Arguments plain(function_, others);
  plain.require_axis_number();
  return function_.traits.joining(plain, ndim);
}

Value Request::with_parts(const std::vector<Value>& parts, const Replace& replace) const {
  return with([&](const Argument& argument) {
    if (&argument == &subject())
      return given_.with_role(Role::part).empty() ? list_of(parts) : parts[0];
    return given_.role_of(argument) == Role::part ? parts[1] : replace(argument);
  });
}

std::string ArrayKind::advice(const Request& /*request*/) const {
  return "asarray(x) gives a plain array";
}

SourcePtr ArrayKind::stored(const NodePtr& elements) const {
  return with_structure(exec::computed_source(elements), [own = structure()] { return own; });
}

bool has_kind(const Value& value) {
  return any_item(value, [](const Value& item) { return item.kind() != nullptr; });
}

bool may_have_kind(const Value& value) {
  return any_item(value, [](const Value& item) { return item.kind() || item.is<GroupPtr>(); });
}

Value with_groups_opened(const Value& value) {
  if (!any_item(value, is_plain_group)) return value;
  return with_each(value, [](const Value& item) {
    try {
      const Value only = is_plain_group(item) ? cached_only_array(*item.as<GroupPtr>()) : item;
      return only.is<NodePtr>() ? only : item;
    } catch (const Error&) {
      return item;  // Whatever needs an array of it will say why there is none.
    }
  });
}

Value with_each(const Value& value, const std::function<Value(const Value&)>& change) {
  const auto* sequence = value.as<Sequence>();
  if (sequence == nullptr) return change(value);
  std::vector<Value> items;
  items.reserve(sequence->items().size());
  for (const Value& item : sequence->items()) items.push_back(with_each(item, change));
  return Sequence(sequence->kind(), std::move(items), sequence->fields());
}

Value call_through_kinds(const Builtin& function, const std::vector<Argument>& given) {
  GroupPtr first_table;
  const auto opened = [&](const Argument& argument) {
    const GroupPtr table = table_value(argument.value);
    if (table && (function.method == Method::call || function.method == Method::compare_each)) {
      if (!first_table) first_table = table;
      return table_as_aligned_operand(table, first_table);
    }
    if (table && function.method == Method::compare_whole) return Value(table_as_array(table));
    return stays_a_dict(function, given, argument) ? argument.value
                                                   : with_groups_opened(argument.value);
  };
  return ask_with(function, given, opened, {});
}

NodePtr stored_values_of(const Value& array) {
  return array.kind() ? array.kind()->stored_values(to_array(array)) : to_array(array);
}

Value array_of_its_kind(const SourcePtr& source) {
  const StructurePtr structure = source->structure();
  if (!structure) return make_leaf(source);
  return is_sparse(structure) ? sparse_value(source) : named_value(source, structure->dimensions);
}

Error no_such_dimension(const std::string& name, const Strings& names) {
  Strings known;
  std::copy_if(names.begin(), names.end(), std::back_inserter(known),
               [](const std::string& other) { return !other.empty(); });
  if (known.empty())
    return Error("this array has no dimension named '{}'", name)
        .hint("it has no names: give the axis by number, or use named(x, NAMES)");
  return Error("this array has no dimension named '{}'; it has {}", name, joined(known))
      .suggest(name, known);
}

}  // namespace ndc::interpreter
