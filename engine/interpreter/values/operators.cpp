#include "engine/interpreter/values/operators.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/exec/small_arrays.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/calls/builtin.h"
#include "engine/interpreter/calls/member_wise.h"
#include "engine/interpreter/calls/text_operands.h"
#include "engine/interpreter/text/format_strings.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/equality.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/member_cache.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/interpreter/values/object.h"
#include "engine/interpreter/values/plain_arithmetic.h"
#include "engine/interpreter/values/plain_operators.h"
#include "engine/types/casting.h"

namespace ndc::interpreter {
namespace {

using Spelling = std::pair<std::string_view, std::string_view>;

constexpr std::array<Spelling, 18> binary_ufuncs{{
    {"+", "add"},
    {"-", "subtract"},
    {"*", "multiply"},
    {"/", "divide"},
    {"//", "floor_divide"},
    {"%", "remainder"},
    {"**", "power"},
    {"<<", "left_shift"},
    {">>", "right_shift"},
    {"&", "bitwise_and"},
    {"|", "bitwise_or"},
    {"^", "bitwise_xor"},
    {"<", "less"},
    {"<=", "less_equal"},
    {">", "greater"},
    {">=", "greater_equal"},
    {"==", "equal"},
    {"!=", "not_equal"},
}};
constexpr std::array<Spelling, 4> unary_ufuncs{
    {{"-", "negative"}, {"+", "positive"}, {"~", "invert"}, {"not", "logical_not"}}};

template <const auto& Table>
const Ufunc& ufunc_for(std::string_view symbol) {
  static std::array<const Ufunc*, Table.size()> known{};
  // No two symbols have the same length and the same ends.
  const auto* row = std::find_if(Table.begin(), Table.end(), [&](const Spelling& other) {
    return other.first.front() == symbol.front() && other.first.back() == symbol.back() &&
           other.first.size() == symbol.size();
  });
  const Ufunc*& ufunc = known[row - Table.begin()];
  if (ufunc == nullptr) ufunc = &ufunc_named(row->second);
  return *ufunc;
}

bool is_empty_list(const Value& value) { return is_list(value) && length_of(value) == 0; }

bool is_scalar(const Value& value) {
  return value.is<Number>() || (value.is<NodePtr>() && !has_many_elements(value));
}

/// A list is an array to an operator. Where that only works by broadcasting a list, Python's
/// meaning is the likelier one.
void require_one_meaning(std::string_view symbol, const Value& left, const Value& right) {
  if (symbol == "+" && (is_empty_list(left) || is_empty_list(right) ||
                        (is_list(left) && is_list(right) && length_of(left) != length_of(right)))) {
    throw Error("'+' adds lists as arrays, and {}", is_empty_list(left) || is_empty_list(right)
                                                        ? "one of these is empty"
                                                        : "these have different lengths")
        .hint("to join them, write [*a, *b]; to broadcast them, array(a) + b");
  }
  const auto repeats = [](const Value& list, const Value& count) {
    return is_list(list) && length_of(list) == 1 && is_scalar(count) &&
           is_integer(operand_type(to_operand(count)).dtype);
  };
  if (symbol != "*" || !(repeats(left, right) || repeats(right, left))) return;
  throw Error("'*' multiplies a list as an array, where Python would repeat its item")
      .hint(
          "to repeat it, write full(n, item) or [item for _ in range(n)]; to multiply, "
          "array([item]) * n");
}

Error undefined(std::string_view symbol, const Value& left, const Value& right) {
  Error error =
      type_error("'{}' is not defined for {} and {}", symbol, describe(left), describe(right));
  // Python has an answer for these, whatever the operands.
  if (symbol == "==" || symbol == "!=") error.uncatchable();
  for (const Value* operand : {&left, &right}) {
    if (operand->is<Sequence>() && is_numeric(*operand))
      error.hint("make it an array with array()");
    if (const auto* function = operand->as<const Builtin*>()) {
      error.hint("call it, as in {}(x), or bind the name: {}=VALUE", (*function)->name,
                 (*function)->name);
    }
  }
  return error;
}

/// Whether an operator on these is a ufunc of their members. Python has a `==` and a `|` of dicts.
bool goes_member_wise(std::string_view symbol, const Value& left, const Value& right) {
  const auto is_operand = [&](const Value& value) {
    if (!is_plain_group(value)) return is_numeric(value);
    return origin_of(*value.as<GroupPtr>()) != Dictionary::Origin::program ||
           !is_among(symbol, "== != |");
  };
  return (has_several_arrays(left) || has_several_arrays(right)) && is_operand(left) &&
         is_operand(right);
}

bool is_array_of_other_than_numbers(const Value& value) {
  return value.is<NodePtr>() && !is_number((*value.as<NodePtr>())->dtype());
}

}  // namespace

bool acts_as_array(const Value& value) {
  return is_numeric(value) && !value.is<Number>() && !is_tuple(value);
}

bool are_ufunc_operands(const Value& left, const Value& right) {
  return is_numeric(left) && is_numeric(right) && (acts_as_array(left) || acts_as_array(right));
}

Value apply_unary(std::string_view symbol, const Value& operand) {
  if (symbol == "not" && !has_elementwise_logic(operand)) return boolean(!to_truth(operand));
  const Ufunc& ufunc = ufunc_for<unary_ufuncs>(symbol);
  if (const auto* number = operand.as<Number>()) return apply_plain(ufunc, *number);
  if (has_several_arrays(operand) || is_array_of_other_than_numbers(operand))
    return call(ufunc.info.name, {operand});
  if (!acts_as_array(operand))
    throw type_error("'{}' is not defined for {}", symbol, describe(operand));
  return may_have_kind(operand) ? call(ufunc.info.name, {operand})
                                : apply_ufunc(ufunc, {to_array(operand)});
}

Value apply_binary(std::string_view symbol, const Value& left, const Value& right) {
  const auto* number = left.as<Number>();
  if (number && right.is<Number>() && symbol != "@" &&
      (symbol.front() != 'i' && symbol.front() != 'n')) {
    const Number result =
        apply_plain(ufunc_for<binary_ufuncs>(symbol), *number, *right.as<Number>());
    if (in_python()) require_python_result(symbol, *number, *right.as<Number>(), result);
    return result;
  }
  if (symbol.starts_with("is")) return boolean(is_same_object(left, right) == (symbol == "is"));
  if (symbol.ends_with("in")) return boolean(is_in(left, right) == (symbol == "in"));
  for (const Value* operand : {&left, &right}) {
    const auto* object = operand->as<ObjectPtr>();
    if (object == nullptr) continue;
    if (auto result =
            (*object)->combined(symbol, operand == &left ? right : left, operand == &left))
      return std::move(*result);
  }
  if (symbol == "%" && left.is<std::string>()) return percent_formatted(to_string(left), right);
  if (symbol == "|" && is_dict(left) && is_dict(right)) {
    Value both = *left.as<GroupPtr>();
    update_dict(both, right);
    return both;
  }
  if (in_python() && are_plain_to_python(symbol, left, right)) {
    if (std::optional<Value> result = apply_to_plain_values(symbol, left, right)) return *result;
    throw undefined(symbol, left, right);
  }
  if (symbol == "@") {
    const bool are_plain =
        left.is<NodePtr>() && right.is<NodePtr>() && !left.kind() && !right.kind();
    NodePtr product =
        are_plain ? exec::small_product(*left.as<NodePtr>(), *right.as<NodePtr>()) : nullptr;
    return product ? std::move(product) : call("matmul", {left, right});
  }

  const auto is_in_file = [](const Value& value) {
    return is_plain_group(value) && dictionary_in(value) == nullptr;
  };
  if (is_in_file(left) && right.is<std::string>())
    return apply_binary(symbol, cached_only_array(*left.as<GroupPtr>()), right);
  if (left.is<std::string>() && is_in_file(right))
    return apply_binary(symbol, left, cached_only_array(*right.as<GroupPtr>()));

  const Ufunc& ufunc = ufunc_for<binary_ufuncs>(symbol);
  if ((left.is<GroupPtr>() || right.is<GroupPtr>()) && goes_member_wise(symbol, left, right))
    return call(ufunc.info.name, {left, right});
  if (is_array_of_other_than_numbers(left) || is_array_of_other_than_numbers(right)) {
    if (left.is<None>() || right.is<None>()) throw undefined(symbol, left, right);
    if (ufunc.info.promotion == Promotion::comparison)
      check_ambiguous_dates(std::array{left, right}, symbol != "==" && symbol != "!=");
    return call(ufunc.info.name, {left, right});
  }
  const bool asks_kinds =
      may_have_kind(left) || may_have_kind(right) ||
      ((symbol == "+" || symbol == "-") && may_have_metadata(left) && may_have_metadata(right));
  const auto is_plain_operand = [](const Value& value) {
    return value.is<NodePtr>() || value.is<Number>();
  };
  if (is_plain_operand(left) && is_plain_operand(right) && !asks_kinds && symbol != "**")
    return apply_ufunc(ufunc, {to_operand(left), to_operand(right)});
  const auto repeats = [](const Value& value, const Value& times) {
    return (value.is<std::string>() || is_tuple(value)) && is_scalar(times);
  };
  if (symbol == "*" && (repeats(left, right) || repeats(right, left)))
    return apply_to_plain_values(symbol, left, right).value();
  require_one_meaning(symbol, left, right);
  if (are_ufunc_operands(left, right)) {
    // NumPy's operator squares where its `power` would promote: bools give int8.
    if (symbol == "**" && right.is<Number>() && *right.as<Number>() == Number(Int128{2}) &&
        has_many_elements(left)) {
      if (!asks_kinds)
        return apply_ufunc(ufunc_named("square"), {to_array(left)}, {.part_of = "power"});
      if (to_array(left)->dtype() == DType::boolean) return call("square", {left});
    }
    if (asks_kinds) return call(ufunc.info.name, {left, right});
    return apply_ufunc(ufunc, {to_operand(left), to_operand(right)});
  }

  // One False for a whole array would pass for an answer.
  const bool has_array = left.is<NodePtr>() || right.is<NodePtr>();
  const bool is_for_lists = (is_list(left) || is_list(right)) && symbol != "==" && symbol != "!=";
  if (auto result =
          has_array || is_for_lists ? std::nullopt : apply_to_plain_values(symbol, left, right))
    return std::move(*result);
  throw undefined(symbol, left, right);
}

Value apply_in_place(std::string_view symbol, const Value& left, const Value& right) {
  if (symbol == "+" && is_list(left) && is_list(right) && length_of(right) == 1)
    throw Error("'+=' adds lists as arrays, where Python would extend this one")
        .hint("write a.append(item)");
  if ((!left.is<NodePtr>() && !left.is<GroupPtr>()) || (is_dict(left) && symbol == "|") ||
      has_several_arrays(left))
    return apply_binary(symbol, left, right);
  // A 0-d array stands for one of NumPy's scalars, which have no in-place operators.
  if (!has_many_elements(left)) return to_array(apply_binary(symbol, to_array(left), right));
  const Value target = left.is<NodePtr>() ? left : with_groups_opened(left);
  const NodePtr before = to_array(target);
  Value result = apply_binary(symbol, target.kind() ? target : before, right);
  const NodePtr after = to_array(result);
  if (after->shape() != before->shape()) {
    throw Error("'{}=' cannot turn shape {} into {}", symbol, before->shape(), after->shape())
        .hint("write a = a {} b", symbol);
  }
  if (!can_cast(after->dtype(), before->dtype(), Casting::same_kind)) {
    throw type_error("'{}=' cannot store {} in an array of {}", symbol, after->dtype(),
                     before->dtype())
        .hint("write a = a {} b", symbol);
  }
  if (after->dtype() == before->dtype()) return result;
  return result.kind() ? call("astype", {result, before->dtype()}) : cast(after, before->dtype());
}

}  // namespace ndc::interpreter
