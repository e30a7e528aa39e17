#include "engine/interpreter/values/plain_operators.h"

#include <algorithm>
#include <cmath>

#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/equality.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/operators.h"

namespace ndc::interpreter {
namespace {

bool is_sequence_or_string(const Value& value) {
  return value.is<Sequence>() || value.is<std::string>();
}

bool are_of_one_type(const Value& left, const Value& right) {
  return left.content().index() == right.content().index() && is_list(left) == is_list(right);
}

Value repeated(const Value& value, const Value& times) {
  const auto* const truth = std::get_if<bool>(times.as<Number>());
  const Index wanted = truth != nullptr ? Index{*truth} : std::max<Index>(to_index(times), 0);
  const Index count = length_of(value) == 0 ? 0 : wanted;
  require_sequence_length(Int128{count} * length_of(value));
  const auto repeat = [count](const auto& items) {
    std::decay_t<decltype(items)> all;
    for (Index done = 0; done < count; ++done) all.insert(all.end(), items.begin(), items.end());
    return all;
  };
  const auto* sequence = value.as<Sequence>();
  return sequence != nullptr ? Value(Sequence(sequence->kind(), repeat(sequence->items())))
                             : Value(repeat(to_string(value)));
}

/// Strings and sequences are ordered by their first difference.
Value ordered(std::string_view symbol, const Value& left, const Value& right) {
  if (const auto* text = left.as<std::string>()) {
    return apply_binary(symbol, integer(text->compare(to_string(right))), integer(0));
  }
  const std::vector<Value>& first = left.as<Sequence>()->items();
  const std::vector<Value>& second = right.as<Sequence>()->items();
  const auto [one, other] =
      std::mismatch(first.begin(), first.end(), second.begin(), second.end(), are_equal);
  if (one == first.end() || other == second.end())
    return apply_binary(symbol, integer(length_of(left)), integer(length_of(right)));
  return is_list(*one) && is_list(*other) ? ordered(symbol, *one, *other)
                                          : apply_binary(symbol, *one, *other);
}

/// Both are strings, or both are sequences.
void append_items(Value& left, const Value& right) {
  if (auto* text = left.as_changeable<std::string>()) {
    require_sequence_length(std::ssize(*text) + std::ssize(to_string(right)));
    left = std::move(text->append(to_string(right)));
  } else {
    left.as_changeable<Sequence>()->splice(length_of(left), 0, right.as<Sequence>()->items());
  }
}

}  // namespace

bool are_plain_to_python(std::string_view symbol, const Value& left, const Value& right) {
  const auto is_plain = [&](const Value& value, const Value& other) {
    if (value.is<GroupPtr>()) return is_dict(value);
    if (!value.is<NodePtr>()) return true;
    // One of NumPy's scalars leaves these to the other operand.
    const bool is_scalar = !has_items(value) && is_number(to_array(value)->dtype());
    return is_scalar &&
           (symbol == "*" ? other.is<Sequence>() : is_among(symbol, "== !=") && !is_numeric(other));
  };
  return is_plain(left, right) && is_plain(right, left);
}

std::optional<Value> apply_to_plain_values(std::string_view symbol, const Value& left,
                                           const Value& right) {
  if (symbol == "==" || symbol == "!=") return boolean(are_equal(left, right) == (symbol == "=="));
  if (symbol == "*" && is_sequence_or_string(left) != is_sequence_or_string(right))
    return is_sequence_or_string(left) ? repeated(left, right) : repeated(right, left);
  if (!is_sequence_or_string(left) || !are_of_one_type(left, right)) return std::nullopt;
  if (is_among(symbol, "< <= > >=")) return ordered(symbol, left, right);
  if (symbol != "+") return std::nullopt;
  // A new list must not have the Alias of the old one.
  Value both = is_list(left) ? Value(*left.as<Sequence>()) : left;
  append_items(both, right);
  return both;
}

bool concatenate_in_place(Value& left, const Value& right) {
  const bool joins =
      left.is<std::string>() ? right.is<std::string>() : is_tuple(left) && is_tuple(right);
  if (joins) append_items(left, right);
  return joins;
}

void require_python_result(std::string_view symbol, const Number& left, const Number& right,
                           const Number& result) {
  const auto is_float = [](const Number& number) { return std::holds_alternative<double>(number); };
  if (is_among(symbol, "/ // %") && !is_nonzero(right)) {
    const bool of_floats = is_float(left) || is_float(right);
    throw Error(symbol == "/"   ? (of_floats ? "float division by zero" : "division by zero")
                : symbol == "%" ? (of_floats ? "float modulo" : "integer modulo by zero")
                : of_floats     ? "float floor division by zero"
                                : "integer division or modulo by zero")
        .as(ExceptionClass::zero_division_error);
  }
  if (symbol != "**" || !std::isinf(real_value(result)) || std::isinf(real_value(left)) ||
      std::isinf(real_value(right)))
    return;
  if (!is_nonzero(left))
    throw Error("0.0 cannot be raised to a negative power").as(ExceptionClass::zero_division_error);
  throw Error("the power is too large for a float").as(ExceptionClass::overflow_error);
}

}  // namespace ndc::interpreter
