#include <cmath>

#include "engine/base/interrupt.h"
#include "engine/exec/materialize.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/members.h"
#include "engine/interpreter/values/operators.h"
#include "engine/library/python/ordering.h"
#include "engine/library/table.h"

// Python's functions whose names NumPy has too. A program that imports finds these first.

namespace ndc::library {
namespace {

/// Whether its items are numbers that an array function can take all at once.
bool is_vector_of_numbers(const Value& value) {
  const auto* array = value.as<NodePtr>();
  return array != nullptr && (*array)->ndim() == 1 && (*array)->size() > 0 &&
         is_number((*array)->dtype());
}

Value sum_of_rows(const Value& array) {
  const DType dtype = to_array(array)->dtype();
  return call("sum", {array, integer(0), dtype == DType::boolean ? DType::int64 : dtype});
}

Value sum_of_items(const Arguments& given) {
  const Value& source = given["items"];
  Value total = given["start"];
  if (source.is<NodePtr>() && length_of(source) > 0 && is_number(to_array(source)->dtype()))
    return apply_binary("+", total, sum_of_rows(source));
  // As in Python, plain floats add up with the error of each step set aside (Neumaier).
  double error = 0;
  const auto add_error = [&] {
    if (error != 0 && std::isfinite(error)) total = apply_binary("+", total, Number(error));
    error = 0;
  };
  const Items items = items_in(source);
  for (Index index = 0; index < items.count; ++index) {
    throw_if_interrupted();
    const Value item = items.at(index);
    const auto* const sum = std::get_if<double>(total.as<Number>());
    const auto* const term = std::get_if<double>(item.as<Number>());
    if (sum != nullptr && term != nullptr) {
      const double next = *sum + *term;
      error += std::abs(*sum) >= std::abs(*term) ? (*sum - next) + *term : (*term - next) + *sum;
      total = Number(next);
      continue;
    }
    if (!item.is<Number>()) add_error();
    total = apply_binary("+", total, is_list(item) && !in_python() ? to_array(item) : item);
    if (const auto* array = total.as<NodePtr>()) exec::limit_growth(*array);
  }
  add_error();
  return total;
}

Value extreme_item(const Arguments& given) {
  const bool is_max = given.function_name().ends_with("max");
  if (given.rest().empty()) throw type_error("{} needs an argument", is_max ? "max" : "min");
  const Value source = given.rest().size() == 1 ? given.rest()[0] : tuple_of(given.rest());
  if (is_vector_of_numbers(source) && !given.has("key")) {
    if (!is_inexact(to_array(source)->dtype())) return call(is_max ? "max" : "min", {source});
    // No item beats a NaN, and none that comes later is chosen.
    const Value first = subscript_of(source, integer(0));
    return to_truth(call("isnan", {first})) ? first : call(is_max ? "nanmax" : "nanmin", {source});
  }
  if (std::optional<Value> best = first_extreme(items_in(source), is_max ? ">" : "<", given))
    return std::move(*best);
  if (given.find("default") != nullptr) return given["default"];
  throw Error("{}() iterable argument is empty", is_max ? "max" : "min");
}

template <bool Wanted>
bool has_truth(const Value& item) {
  return to_truth(item) == Wanted;
}

/// `any` if the item that is `Wanted` is a true one, and otherwise `all`.
template <bool Wanted>
Value any_item(const Arguments& given) {
  if (is_vector_of_numbers(given["items"]))
    return boolean(to_truth(call(Wanted ? "any" : "all", {given["items"]})));
  const Items items = given.get({}, items_in);
  for (Index index = 0; index < items.count; ++index) {
    throw_if_interrupted();
    if (has_truth<Wanted>(items.at(index))) return boolean(Wanted);
  }
  return boolean(!Wanted);
}

/// The nearest multiple of a power of ten, or the even one of two. `has_excess` is whether the
/// number is a little more than `whole`.
Int128 rounded_to_tens(Int128 whole, Index tens, bool has_excess) {
  constexpr Index most_tens = 37;
  if (tens > most_tens) return 0;
  Int128 unit = 1;
  for (; tens > 0; --tens) unit *= 10;
  const Int128 rest = (whole % unit + unit) % unit;
  const Int128 below = whole / unit - (whole % unit < 0 ? 1 : 0);
  const bool goes_up = 2 * rest > unit || (2 * rest == unit && (has_excess || below % 2 != 0));
  return std::get<Int128>(
      to_number(apply_binary("*", integer(below + (goes_up ? 1 : 0)), integer(unit))));
}

Value round_number(const Arguments& given) {
  const Value& value = given["number"];
  if (value.is<NodePtr>() && (given.has("ndigits") || has_items(value)))
    return call("round", {value, given.has("ndigits") ? given["ndigits"] : integer(0)});
  const Number number = given.get({}, to_number);
  const auto* const real = std::get_if<double>(&number);
  const Index places = given.optional("ndigits", to_clamped_index).value_or(0);
  if (real == nullptr) return integer(rounded_to_tens(integer_value(number), -places, false));
  if (!given.has("ndigits")) return integer(integer_value(std::nearbyint(*real)));
  constexpr Index most_places = 330;
  if (!std::isfinite(*real) || places > most_places) return number;
  // The decimal digits are exact, where scaling by a power of ten would round once more.
  if (places >= 0) return Number(std::strtod(formatted("{:.{}f}", *real, places).c_str(), nullptr));
  const double floor = std::floor(*real);
  return Number(std::copysign(
      real_value(rounded_to_tens(integer_value(floor), -places, floor != *real)), *real));
}

Value absolute_value(const Arguments& given) {
  const auto* const number = given["x"].as<Number>();
  if (number == nullptr) return call("absolute", {given["x"]});
  if (const auto* complex = std::get_if<ComplexNumber>(number))
    return Number(std::hypot(complex->real, complex->imag));
  return apply_unary(std::signbit(real_value(*number)) ? "-" : "+", *number);
}

Value power_of(const Arguments& given) {
  if (!given.has("mod")) return apply_binary("**", given["base"], given["exp"]);
  const auto reduced = [&](const Value& left, const Value& right) {
    return apply_binary("%", apply_binary("*", left, right), given["mod"]);
  };
  if (given.index("exp") < 0) throw given.error("exp", "ndc has no modular inverse").uncatchable();
  Value result = reduced(integer(1), integer(1));
  Value base = reduced(given["base"], integer(1));
  for (Index exponent = given.index("exp"); exponent > 0; exponent /= 2) {
    if (exponent % 2 != 0) result = reduced(result, base);
    base = reduced(base, base);
  }
  return result;
}

}  // namespace

Builtins builtin_functions() {
  Builtins functions{
      {"builtins.sum", "items, start=0",
       "In a program that imports, the bare name is Python's, as are those below: this adds the "
       "items, or an array's rows.",
       "import numpy; sum([[1], [2]], [])", sum_of_items},
      {"builtins.max builtins.min", "*items, key=None, default=None",
       "The first of the greatest or least items, or arguments.",
       "import numpy; max(['a', 'ccc'], key=len)", extreme_item},
      {"builtins.any", "items", "Whether an item is true.",
       "import numpy; any(n > 1 for n in [1, 2])", any_item<true>, Method::passthrough,
       Traits{.is_decided_by = has_truth<true>}},
      {"builtins.all", "items", "Whether every item is.", "import numpy; all(['a', ''])",
       any_item<false>, Method::passthrough, Traits{.is_decided_by = has_truth<false>}},
      {"builtins.round", "number, ndigits=None",
       "The nearest integer, or number with so many decimals.",
       "import numpy; round(2.5), round(2.675, 2)", round_number},
      {"builtins.abs", "x", "`absolute`, but a plain number stays one.", "import numpy; abs(-3)",
       absolute_value},
      {"builtins.pow", "base, exp, mod=None", "`base ** exp`, or that modulo `mod`.",
       "import numpy; pow(2, 10, 1000)", power_of},
      {"builtins.divmod", "x, y", "`x // y` and `x % y`.", "import numpy; divmod(7, 2)",
       [](const Arguments& given) {
         return tuple_of({apply_binary("//", given["x"], given["y"]),
                          apply_binary("%", given["x"], given["y"])});
       }},
      {"builtins.bool", "x=False", "Whether it counts as true. As a dtype, bool.",
       "import numpy; bool([0])",
       [](const Arguments& given) { return boolean(given.get("x", to_truth)); },
       Method::passthrough, Traits{.as_dtype = DType::boolean}},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
