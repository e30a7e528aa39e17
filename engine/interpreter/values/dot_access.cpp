#include "engine/interpreter/values/dot_access.h"

#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/calls/migration_hints.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/datasets/labels.h"
#include "engine/interpreter/functions.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/interpreter/values/classes.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/members.h"
#include "engine/interpreter/values/metadata.h"

namespace ndc::interpreter {
namespace {

/// `receiver.name`, for a call that comes later.
class BoundMethod final : public Object {
 public:
  BoundMethod(const Builtin& function, Value receiver)
      : function_(function), receiver_(std::move(receiver)) {}

  std::string_view type_name() const override { return "method"; }
  std::string description() const override { return formatted("the method {}", function_.name); }
  int depth() const override { return depth_around(receiver_); }

  std::optional<Value> called(const std::vector<Argument>& given) const override {
    warn_if_stale(receiver_.alias(), CurrentSpan::get());
    std::vector<Argument> arguments{{.value = receiver_}};
    arguments.insert(arguments.end(), given.begin(), given.end());
    return call(function_, arguments);
  }

 private:
  const Builtin& function_;
  Value receiver_;
};

Value bound_method(const Builtin& function, const Value& receiver, const std::string& name) {
  const bool changes =
      function.traits.change != nullptr || function.traits.form == Form::changes_receiver;
  if (changes || (!in_python() && is_numeric(receiver) && !is_list(receiver)))
    throw Error("{} is a function", name)
        .hint("call it with parentheses: .{}()", name)
        .uncatchable();
  return ObjectPtr(std::make_shared<BoundMethod>(function, receiver));
}

Value member_or_advice(const GroupPtr& group, const std::string& name) {
  try {
    return member_value(group, name);
  } catch (Error& error) {
    suggest_for_member(error, name);
    throw;
  }
}

/// Nothing unless the name is a path to a member, old or new, of a group that is there. The keys of
/// a dict are no paths.
std::optional<Value> with_variable_at(const GroupPtr& group, const std::string& name,
                                      const Value& value) {
  const Strings path = split_member_path(name);
  if (path.empty() || path[0] == name || group->rows() || is_dict(group) ||
      std::ranges::count(group->names(), name) > 0)
    return std::nullopt;
  const std::optional<Value> inner = find_member(group, path[0]);
  if (inner && path.size() == 1) return with_variable(group, path[0], value);
  if (!inner || !inner->is<GroupPtr>()) return std::nullopt;
  return with_member(
      group, path[0],
      with_variable(*inner->as<GroupPtr>(), joined({path.begin() + 1, path.end()}, "/"), value));
}

}  // namespace

std::optional<Value> stored_part(const Value& value, const Value& name) {
  const bool may_have_parts = name.is<std::string>() && value.is<NodePtr>();
  const GroupPtr parts = may_have_parts ? metadata_in(value).parts : nullptr;
  const std::optional<Member> part = parts ? parts->find(to_string(name)) : std::nullopt;
  return part ? std::optional(value_of(*part)) : std::nullopt;
}

std::optional<Value> labelled_part(const Value& value, const std::string& name) {
  const auto* group = value.as<GroupPtr>();
  if (group != nullptr ? origin_of(*group) == Dictionary::Origin::program : !value.is<NodePtr>())
    return std::nullopt;
  if (const std::size_t dot = name.rfind('.'); dot != name.npos) {
    const std::string first = name.substr(0, dot);
    const std::optional<Value> dates =
        group != nullptr ? find_member(*group, first) : find_coordinate(value, first);
    if (dates && dates->is<NodePtr>() && is_datetime(to_array(*dates)->dtype()))
      return attribute_of(call("ndarray.dt", {*dates}), name.substr(dot + 1));
  }
  if (group == nullptr) return find_coordinate(value, name);
  if (origin_of(*group) != Dictionary::Origin::dataset) return std::nullopt;
  const Dataset dataset = Dataset::of(value);
  if (!dataset.has_dim(name)) return std::nullopt;
  return dataset.array(dataset.coordinate(name));
}

Value with_variable(const GroupPtr& group, const std::string& name, const Value& value) {
  if (std::optional<Value> changed = with_variable_at(group, name, value))
    return std::move(*changed);
  if (!value.is<NodePtr>() || origin_of(group) == Dictionary::Origin::program ||
      !is_coordinate_variable(group, name))
    return with_member(group, name, value);
  const Value old = member_value(group, name);
  if (shape_in(value) != shape_in(old) || (value.kind() && dims_of(value) != Strings{name}))
    return with_member(group, name, value);
  const Value changed = call("assign_coords", {old, dictionary_of({{name, value}})});
  Value result = with_member(group, name, find_coordinate(changed, name).value());
  for (const Variable& bounds : labels_in(old).coordinates) {
    if (bounds.bounded == name && labels_in(changed).find(bounds.name) == nullptr)
      result = without_member(*result.as<GroupPtr>(), bounds.name);
  }
  return result;
}

void require_python_attribute(const Value& value, const Builtin* found, std::string_view name) {
  if (!in_python() || !(value.is<None>() || value.is<Sequence>())) return;
  if (value.is<Sequence>() && found != nullptr &&
      (found->name.starts_with(type_name(value)) || name == "copy"))
    return;
  const Value message = formatted("{} has no attribute '{}'", describe(value), name);
  throw Error("{}", to_string(message))
      .hint("{}", is_numeric(value) ? "make it an array with np.array()" : "")
      .as(ExceptionClass::attribute_error)
      .carrying(std::make_shared<Exception>(ExceptionClass::attribute_error, std::vector{message}));
}

Value attribute_of(const Value& value, const std::string& name) {
  const auto* group = value.as<GroupPtr>();
  if (auto member = group ? find_member(*group, name) : std::nullopt) return std::move(*member);
  const auto* tuple = value.as<Sequence>();
  const std::vector<std::string_view> fields = split_text(tuple ? tuple->fields().names : "");
  const auto field = std::find(fields.begin(), fields.end(), name);
  if (tuple && field != fields.end()) return tuple->items()[field - fields.begin()];
  if (!fields.empty())
    throw Error("this tuple has no field '{}'", name)
        .hint("it has {}", joined({fields.begin(), fields.end()}));

  if (const auto* slice = value.as<Slice>(); slice && is_among(name, loose_slice.names)) {
    const std::optional<Index> part =
        name == "start" ? slice->start : (name == "stop" ? slice->stop : slice->step);
    return part ? integer(*part) : None{};
  }
  if (const auto* object = value.as<ObjectPtr>()) {
    if (std::optional<Value> part = (*object)->item(name)) return std::move(*part);
  }

  if (const Builtin* own = signature_in(value); own != nullptr && name == "__name__")
    return std::string(unqualified_name(own->name));
  if (value.is<DType>() && name == "__name__") return value_text(value);

  const Builtin* function = find_method(value, name);
  require_python_attribute(value, function, name);
  if (function != nullptr && is_dict(value) && function->method == Method::passthrough &&
      function->traits.form != Form::attribute)
    return bound_method(*function, value, name);
  // `g.data` is far more likely a misspelt member than something about arrays.
  const bool is_members_name = group != nullptr && function != nullptr &&
                               function->name.starts_with("ndarray.") && !table_value(value) &&
                               !with_groups_opened(value).is<NodePtr>() && !is_dataset(value);
  if (function != nullptr && function->traits.form == Form::attribute && !is_members_name)
    return call(*function, {{.value = value}});
  if (std::optional<Value> part = labelled_part(value, name)) return std::move(*part);
  const GroupPtr attributes =
      group == nullptr || is_dataset(value) ? metadata_in(value).attributes : nullptr;
  const bool is_attribute = attributes && std::ranges::count(attributes->names(), name) > 0;
  if (group != nullptr && !is_attribute) return member_or_advice(*group, name);
  if (std::optional<Value> part = stored_part(value, name)) return std::move(*part);
  if (name == "values" && value.is<NodePtr>()) return call("asarray", {value});
  if (is_attribute) return member_value(*attributes_in(value).as<GroupPtr>(), name);
  if (function != nullptr) return bound_method(*function, value, name);
  Error error("{} has no attribute '{}'", describe(value), name);
  suggest_name(error, name, builtin_names());
  throw error.as(ExceptionClass::attribute_error);
}

Value with_attribute(const Value& value, const std::string& name, const Value& part) {
  const auto* group = value.as<GroupPtr>();
  if (name == "coords" &&
      (kind_as<Named>(value) != nullptr || (is_dataset(value) && !find_member(*group, name))))
    return call("assign_coords", {value, part});
  if ((name == "values" || name == "data") && kind_as<Named>(value) != nullptr)
    return with_item(call("astype", {value, to_array(part)->dtype()}), Ellipsis{}, part);
  if (name == "name" && value.is<NodePtr>()) return call("rename", {value, part});
  // As in `x.lat.attrs["units"] = ..`, which assigns the changed coordinate.
  if (value.is<NodePtr>() && find_coordinate(value, name))
    return own_name(value) == name && !has_name(dims_of(value), name)
               ? part
               : with_item(value, name, part);
  if (group != nullptr && (name != "attrs" || find_member(*group, name)))
    return with_variable(*group, name, part);
  if (name == "attrs" && (group != nullptr || value.is<NodePtr>()))
    return with_attributes(value, part);
  const Builtin* attribute = value.is<NodePtr>() ? find_method(value, name) : nullptr;
  if (attribute == nullptr || attribute->traits.assign == nullptr) {
    Error error("the attribute {} of {} cannot be assigned to", name, describe(value));
    if (name == "shape") error.hint("write a = a.reshape(..)");
    throw std::move(error);
  }
  if (value.kind())
    return with_item(value, Ellipsis{}, with_attribute(call("asarray", {value}), name, part));
  return attribute->traits.assign(to_array(value), part);
}

}  // namespace ndc::interpreter
