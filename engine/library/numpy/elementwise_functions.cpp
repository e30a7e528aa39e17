#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/algorithms/reinterpret.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

Value clip(const Arguments& given) {
  NodePtr array = given.array();
  const DType dtype = array->dtype();
  for (const auto [name, synonym, ufunc] :
       {std::array{"a_min", "min", "maximum"}, std::array{"a_max", "max", "minimum"}}) {
    if (given.has(name) && given.has(synonym))
      throw given.error(synonym, "clip got both {} and {}", name, synonym);
    const char* bound = given.has(name) ? name : synonym;
    if (!given.has(bound)) continue;
    // A plain integer beyond the dtype's range clips nothing.
    const auto* whole = std::get_if<Int128>(given[bound].as<Number>());
    if (whole && is_integer(dtype) &&
        (ufunc == std::string_view("maximum") ? *whole < lowest(dtype) : *whole > highest(dtype)))
      continue;
    array = each(ufunc, array, given.operand(bound));
  }
  return array;
}

NodePtr rounded(const NodePtr& array, Index decimals) {
  const DType dtype = array->dtype();
  if (is_integer(dtype) && decimals >= 0) return array;
  if (decimals == 0) return each("rint", array);
  if (is_complex(dtype))
    return complex_from(rounded(each("real", array), decimals),
                        rounded(each("imag", array), decimals));
  const double scale = std::pow(10.0, std::fabs(static_cast<double>(decimals)));
  if (decimals < 0)
    return cast(std::isinf(scale) ? array * 0 : each("rint", array / scale) * scale, dtype);
  // Where scaling overflows, there are no such decimals to lose.
  const NodePtr scaled = array * scale;
  return where(each("isfinite", scaled), each("rint", scaled) / scale, array);
}

Value angle(const Arguments& given) {
  const NodePtr z = given.array();
  const NodePtr radians =
      each("arctan2", is_complex(z->dtype()) ? Term(each("imag", z)) : Term(0), each("real", z));
  return given.flag("deg") ? radians * (180 / std::numbers::pi) : radians;
}

NodePtr with_finite_parts(const NodePtr& array, const Arguments& given) {
  const DType dtype = array->dtype();
  if (!is_inexact(dtype)) return array;
  if (is_complex(dtype))
    return complex_from(with_finite_parts(each("real", array), given),
                        with_finite_parts(each("imag", array), given));
  const NodePtr largest_finite = each("nextafter", constant(infinite, dtype), 0);
  const auto replacement = [&](const char* name, const NodePtr& otherwise) {
    return given.has(name) ? given.array(name, dtype) : otherwise;
  };
  return where(
      each("isnan", array), given.array("nan", dtype),
      where(equal(array, infinite), replacement("posinf", largest_finite),
            where(equal(array, -infinite), replacement("neginf", -largest_finite), array)));
}

Value nan_to_num(const Arguments& given) {
  const NodePtr result = with_finite_parts(given.array(), given);
  if (!given.flag("copy")) given.find()->changed = result;
  return result;
}

NodePtr isclose(const Arguments& given) {
  const Operand a = given.operand("a");
  // In a float dtype, so that the difference cannot wrap.
  const auto* number = given["b"].as<Number>();
  const Operand b =
      number != nullptr
          ? Operand(is_complex(default_dtype(*number)) ? *number : real_value(*number))
          : Operand(given.array("b") * 1.0);
  const Term size =
      number != nullptr ? Term(to_number(each("absolute", b))) : Term(each("absolute", b));
  NodePtr close = (less_equal(each("absolute", Term(a) - b),
                              given.operand("atol") + Term(given.operand("rtol")) * size) &
                   each("isfinite", b)) |
                  equal(a, b);
  return given.flag("equal_nan") ? close | (each("isnan", a) & each("isnan", b)) : close;
}

Value all_hold(const NodePtr& truths) { return reduce_all(truths, {}); }

Value array_equal(const Arguments& given) {
  const NodePtr a = given.array("a1");
  const NodePtr b = given.array("a2");
  if (a->shape() != b->shape()) return boolean(false);
  return all_hold(given.flag("equal_nan") ? equal_or_both_nan(a, b) : equal(a, b));
}

Value array_equiv(const Arguments& given) {
  const NodePtr a = given.array("a1");
  const NodePtr b = given.array("a2");
  for (Index back = 1; back <= std::min(a->ndim(), b->ndim()); ++back) {
    if (a->length(-back) != b->length(-back) && a->length(-back) != 1 && b->length(-back) != 1)
      return boolean(false);
  }
  return all_hold(equal(a, b));
}

Value is_infinity(const Arguments& given, double infinity) {
  const NodePtr array = given.array();
  if (is_complex(array->dtype())) throw given.error({}, "a complex infinity has no sign");
  return equal(array, infinity);
}

Value sinc(const Arguments& given) {
  const NodePtr angle = given.array() * std::numbers::pi;
  return where(equal(angle, 0), 1, each("sin", angle) / angle);
}

Value real_if_close(const Arguments& given) {
  const NodePtr array = given.array();
  const double tolerance = given.real("tol");
  const NodePtr limit =
      each("spacing", constant(1.0, real_part_of(inexact_dtype(array->dtype())))) * tolerance;
  const NodePtr is_small =
      less(each("absolute", each("imag", array)), tolerance > 1 ? Term(limit) : Term(tolerance));
  return is_complex(array->dtype()) && !exec::holds_anywhere(~is_small) ? each("real", array)
                                                                        : array;
}

bool is_big_first(const Arguments& given) { return given.choice("bitorder", "big little") == 0; }

/// How far each of the 8 bits of a byte is shifted, in the order that was asked for.
NodePtr bit_shifts(const Arguments& given) {
  const NodePtr shifts = cast(counting(8), DType::uint8);
  return is_big_first(given) ? reversed_along(shifts, 0) : shifts;
}

Value packbits(const Arguments& given) {
  const auto [array, axis] = given.array_and_axis();
  if (is_inexact(array->dtype()))
    throw given.error({}, "packbits needs bools or integers, but this is of {}", array->dtype());
  const Index bytes = ceil_div(array->length(axis), 8);
  const NodePtr bits = move_axis(
      zero_padded(cast(array, DType::boolean), axis, 0, 8 * bytes - array->length(axis)), axis, -1);
  // Eight bools make a word, and the product gathers a bit of each in its top byte.
  const Int128 gatherer = is_big_first(given) ? 0x8040'2010'0804'0201 : 0x0102'0408'1020'4080;
  const CurrentSpan wraps_on_purpose({});
  const NodePtr gathered = reinterpreted(bits, DType::uint64) * Number(gatherer);
  return move_axis(cast(each("right_shift", gathered, 56), DType::uint8), -1, axis);
}

Value unpackbits(const Arguments& given) {
  const auto [array, axis] = given.array_and_axis();
  if (array->dtype() != DType::uint8)
    throw given.error({}, "unpackbits needs uint8, but this is of {}", array->dtype());
  const NodePtr grouped = each("right_shift", expand_dims(array, axis + 1),
                               along_axis(bit_shifts(given), axis + 1, array->ndim() + 1)) &
                          1;
  const Index length = 8 * array->length(axis);
  const Index count = given.optional("count", to_index).value_or(length);
  return slice_along(zero_padded(reshape(grouped, with_length(array->shape(), axis, length)), axis,
                                 0, std::max(count, length) - length),
                     axis, 0, count);
}

}  // namespace

Builtins elementwise_functions() {
  return {
      {"clip", "a, a_min=None, a_max=None, out=None, *, min=None, max=None",
       "Limits the values to a range. Either end may be None.", "clip([1, 5, 9], 2, 6)", clip,
       Method::call, Traits{.keeps_names_in_python = true}},
      {"round around", "a, decimals=0, out=None",
       "Rounds to that many decimals; halves go to the even digit.",
       "round([1.25, 2.5, 31.4159], 1)",
       [](const Arguments& given) { return rounded(given.array(), given.index("decimals")); },
       Method::call, Traits{.keeps_names_in_python = true}},
      {"angle", "z, deg=False", "The angle of a complex number.", "angle(1j, deg=True)", angle,
       Method::call},
      {"nan_to_num", "x, copy=True, nan=0.0, posinf=None, neginf=None",
       "Replaces NaN, and infinities with the dtype's extremes. `copy=False` rebinds `x`.",
       "nan_to_num([nan, 1, inf], posinf=9)", nan_to_num, Method::call},
      {"isclose", "a, b, rtol=1e-05, atol=1e-08, equal_nan=False",
       "Whether `abs(a - b) <= atol + rtol * abs(b)`.", "isclose([0.1 + 0.2, 1], 0.3)", isclose,
       Method::call},
      {"allclose", "a, b, rtol=1e-05, atol=1e-08, equal_nan=False",
       "Whether `isclose` holds everywhere.", "allclose([1, nan], [1, nan], equal_nan=True)",
       [](const Arguments& given) { return all_hold(isclose(given)); }, Method::compare_each},
      {"array_equal", "a1:paired, a2:paired, equal_nan=False",
       "Whether shapes and elements are equal.", "array_equal([1, 2], [1.0, 2.0])", array_equal,
       Method::compare_whole},
      {"array_equiv", "a1, a2", "Whether the shapes broadcast and the elements are equal.",
       "array_equiv([1, 2], [[1, 2], [1, 2]])", array_equiv, Method::compare_each},
      {"isposinf", "x, out=None", "Whether x is infinity.", "isposinf([-inf, inf])",
       [](const Arguments& given) { return is_infinity(given, infinite); }, Method::call,
       Traits{.keeps_names_in_python = true}},
      {"isneginf", "x, out=None", "Whether x is minus infinity.", "isneginf([-inf, inf])",
       [](const Arguments& given) { return is_infinity(given, -infinite); }, Method::call,
       Traits{.keeps_names_in_python = true}},
      {"isreal", "x", "Whether the imaginary part is zero.", "isreal([1, 1j])",
       [](const Arguments& given) { return equal(each("imag", given.array()), 0); }, Method::call,
       Traits{.keeps_names_in_python = true}},
      {"iscomplex", "x", "Whether the imaginary part is not zero.", "iscomplex([1, 1j])",
       [](const Arguments& given) { return not_equal(each("imag", given.array()), 0); },
       Method::call},
      {"real_if_close", "a, tol=100",
       "The real part, if every imaginary part is within `tol` epsilons of zero.",
       "real_if_close([2 + 1e-15j])", real_if_close, Method::call},
      {"sinc", "x", "sin(pi x) / (pi x), and 1 at zero.", "sinc([0, 0.5])", sinc, Method::call},
      {"packbits", "a, axis=None, *, bitorder='big'", "Packs truth values into the bits of uint8.",
       "packbits([1, 0, 0, 0, 0, 0, 1, 1])", packbits, Method::transform},
      {"unpackbits", "a, axis=None, count=None, bitorder='big'", "The bits of a uint8 array.",
       "unpackbits(uint8([5]))", unpackbits, Method::transform},
  };
}

}  // namespace ndc::library
