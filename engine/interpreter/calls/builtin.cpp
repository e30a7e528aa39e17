#include "engine/interpreter/calls/builtin.h"

#include <algorithm>

#include "engine/base/warnings.h"
#include "engine/graph/formula.h"
#include "engine/graph/placement.h"
#include "engine/graph/views.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/calls/member_wise.h"
#include "engine/interpreter/calls/migration_hints.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/calls/text_operands.h"
#include "engine/interpreter/datasets/labels.h"
#include "engine/interpreter/functions.h"
#include "engine/interpreter/values/astype.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/interpreter/values/object.h"
#include "engine/storage/groups/attributes.h"

namespace ndc::interpreter {

namespace {

/// Nothing if the function gives elements of a new meaning.
std::optional<Derivation> derivation_of_result(const Builtin& function) {
  const Method method = function.method;
  if (gives_view(method) || method == Method::take || method == Method::convert)
    return Derivation::subset;
  if (method == Method::assign || method == Method::at) return Derivation::modified;
  return function.traits.keeps_metadata;
}

void warn_of_unlike_parts(std::span<const Value> parts) {
  if (!warns_at(CurrentSpan::get())) return;
  const Metadata first = metadata_in(parts[0]);
  for (const Value& part : parts.subspan(1)) {
    if (!are_parts_of_one_array(part, parts[0]) && warn_if_joining_unlike(first, metadata_in(part)))
      return;
  }
}

Value with_shared_units(Value result, const Builtin& function, const std::vector<Argument>& given) {
  const auto in_units = [](const std::string& units) {
    return with_text_attribute({}, "units", units);
  };
  const std::string first = units_of(with_groups_opened(given[0].value));
  const std::string second = first.empty() ? "" : units_of(with_groups_opened(given[1].value));
  if (second.empty() || !result.is<NodePtr>()) return result;
  if (first != second && units_differ(in_units(first), in_units(second))) {
    warn(CurrentSpan::get(), [&] {
      return Error("the operands of {} are in {} and in {}", function.name, first, second)
          .hint("convert one of them, or correct its .attrs['units']");
    });
    return result;
  }
  // The difference of two times does not count from their epoch.
  if (first.find(" since ") != first.npos) return result;
  return with_metadata(std::move(result), [=] { return in_units(first); });
}

/// Those that are not given by keyword, and are no options such as an axis.
std::vector<Value> operands_in(const Builtin& function, const std::vector<Argument>& given) {
  std::vector<Value> operands;
  for (const Argument& argument : given) {
    const bool is_operand =
        operands.empty() || function.ufunc != nullptr || argument.value.is<NodePtr>();
    if (argument.keyword.empty() && is_operand) operands.push_back(argument.value);
  }
  return operands;
}

Value with_metadata_of_arguments(Value result, const Builtin& function,
                                 const std::vector<Argument>& given) {
  std::optional<Derivation> derivation = derivation_of_result(function);
  const auto has_any = [](const Argument& argument) { return may_have_metadata(argument.value); };
  if (function.traits.needs_same_units && given.size() == 2 && std::ranges::all_of(given, has_any))
    return with_shared_units(std::move(result), function, given);
  if (function.traits.keeps_quantity != nullptr && has_any(given[0]) &&
      kind_as<Named>(with_groups_opened(given[0].value)) != nullptr &&
      function.traits.keeps_quantity({function, given}))
    derivation = Derivation::modified;
  if ((!derivation && function.method != Method::join) || std::ranges::none_of(given, has_any))
    return result;
  const Request request(function, given);
  const Value subject = with_groups_opened(request.subject().value);
  if (derivation) {
    std::optional<Value>& changed = request.subject().changed;
    if (changed) changed = with_metadata_of(std::move(*changed), subject, Derivation::modified);
    const bool is_cast = function.method == Method::convert && request.given().has("dtype");
    return with_metadata_of(std::move(result), subject,
                            is_cast ? Derivation::modified : *derivation);
  }
  if (subject.is<NodePtr>() && request.given().with_role(Role::part).empty())
    return with_metadata_of(std::move(result), subject, Derivation::subset);
  std::vector<Value> parts = request.parts_to_join();
  for (Value& part : parts) part = with_groups_opened(part);
  if (parts.size() > 1 && shape_in(parts[0]).size() == shape_in(result).size())
    warn_of_unlike_parts(parts);
  return with_common_metadata(std::move(result), parts);
}

/// pandas would give each column its own item, where ndc would apply each item to all the columns.
void refuse_dict_beside_table(const Builtin& function, const std::vector<Argument>& given) {
  const auto is_table = [](const Value& value) { return table_value(value) != nullptr; };
  if ((function.method != Method::call && function.method != Method::call_on_first) ||
      std::ranges::none_of(given, is_dict, &Argument::value) ||
      std::ranges::none_of(given, is_table, &Argument::value))
    return;
  throw Error("{} does not match the keys of a dict with the columns of a table", function.name)
      .hint("change one column at a time, as in t['NAME'] = {}(t['NAME'], ..)", function.name)
      .uncatchable();
}

}  // namespace

Value call(const Builtin& function, const std::vector<Argument>& given) {
  if (const auto is_xarray_call = function.traits.is_xarray_call;
      is_xarray_call != nullptr && !given.empty() && is_xarray_call(function, given)) {
    const std::string_view own = unqualified_name(function.name);
    const std::string name = formatted("{}.{}", own == function.name ? "xr" : "DataArray", own);
    if (const Builtin* other = find_function(name)) return call(*other, given);
  }
  const auto has_any_kind = [](const Argument& argument) { return may_have_kind(argument.value); };
  const bool asks = function.method != Method::passthrough &&
                    std::any_of(given.begin(), given.end(), has_any_kind);
  if (asks) refuse_dict_beside_table(function, given);
  if (asks && applies_member_wise(function, given)) return call_member_wise(function, given);
  if (function.traits.orders_elements) check_ambiguous_dates(operands_in(function, given), true);
  try {
    Value result = with_metadata_of_arguments(
        asks ? call_through_kinds(function, given) : call_plainly(function, given), function,
        given);
    warn_of_other_axis_in_pandas(function, given);
    return with_lone_string(with_labels_of_arguments(std::move(result), function, given));
  } catch (Error& error) {
    explain_dtypes(error, function.name, operands_in(function, given));
    suggest_for_call(error, function, given);
    throw;
  }
}

Value call(std::string_view name, const std::vector<Value>& values) {
  std::vector<Argument> arguments;
  arguments.reserve(values.size());
  for (const Value& value : values) arguments.push_back({{}, value});
  return call(*find_function(name), arguments);
}

Value call_plainly(const Builtin& function, const std::vector<Argument>& given) {
  const Arguments arguments(function, given);
  if (function.method != Method::passthrough) arguments.require_axis_number();
  Value result = function.run(arguments);
  // Functions are composed of views, where NumPy's give new arrays. A function with an `order` sets
  // the strides itself.
  const bool is_new = function.method != Method::passthrough &&
                      function.method != Method::convert && !gives_view(function.method);
  if (auto* array = result.as_changeable<NodePtr>(); array && is_new && !arguments.has("order"))
    *array = as_new_array(std::move(*array));
  const Argument* out = arguments.find("out");
  if (out == nullptr || out->value.is<None>() || out->changed) return result;
  return *(out->changed = with_span(out->span, [&] {
             const NodePtr array = to_array(result);
             NodePtr written = written_into(out->value, array, Casting::same_kind);
             if (written->shape() != array->shape())
               throw Error("out has shape {}, but the result has {}", written->shape(),
                           array->shape());
             return written;
           }));
}

Value call_value(const Value& callee, const std::vector<Argument>& given) {
  if (const auto* function = callee.as<const Builtin*>()) return call(**function, given);
  if (const auto* closure = callee.as<Closure>()) return call(*closure, given);
  if (const auto* dtype = callee.as<DType>()) {
    return call({info_of(*dtype).name,
                 "x",
                 {},
                 {},
                 [&](const Arguments& arguments) { return as_type(arguments["x"], *dtype); },
                 Method::call,
                 Traits{.keeps_metadata = Derivation::modified}},
                given);
  }
  if (const auto* object = callee.as<ObjectPtr>()) {
    if (std::optional<Value> result = (*object)->called(given)) return std::move(*result);
  }
  Error error = type_error("{} cannot be called", describe(callee));
  const std::string_view text = CurrentSpan::get().text();
  if (const auto* space = callee.as<BuiltinNamespace>()) {
    error.hint("name one of its functions, as in {}",
               space->prefix == "fft."          ? "fft.fft(x)"
               : space->prefix == "random."     ? "random.uniform()"
               : space->prefix == "stats.norm." ? "stats.norm.cdf(x, loc, scale)"
                                                : "linalg.norm(x)");
  } else if (const std::string_view name = text.substr(0, text.find('(')); find_function(name)) {
    error.hint("a variable hides the function; write np.{}(..)", name);
  }
  throw std::move(error);
}

NodePtr written_into(const Value& out, const NodePtr& result, Casting rule, const NodePtr& mask) {
  if (!out.is<NodePtr>() && !out.is<GroupPtr>())
    throw Error("expected an array to write into, but got {}", describe(out));
  const NodePtr before = to_array(out);
  require_cast(result->dtype(), before->dtype(), rule);
  const NodePtr stretched = broadcast_to(result, before->shape());
  if (!mask) return as_new_array(cast(stretched, before->dtype()));
  // What is not written cannot wrap.
  const NodePtr chosen = broadcast_to(mask, before->shape());
  return where(
      chosen,
      result->dtype() == before->dtype()
          ? stretched
          : cast(where(chosen, stretched, constant(false, result->dtype())), before->dtype()),
      before);
}

}  // namespace ndc::interpreter
