#include <algorithm>
#include <cmath>

#include "engine/algorithms/reinterpret.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/astype.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

/// The dtype of an array, or the one that the value names.
DType dtype_in_value(const Value& value) {
  const bool names_one = value.is<DType>() || value.is<std::string>() || value.is<const Builtin*>();
  return names_one ? to_dtype(value) : to_array(value)->dtype();
}

Value astype(const Arguments& given) {
  const NodePtr array = given.array("a");
  const DType dtype = given.get("dtype", to_dtype);
  if (const auto* rule = given["casting"].as<std::string>();
      rule == nullptr || *rule != "same_value") {
    require_cast(array->dtype(), dtype, given.casting());
    return copy_in_order(given, as_type(array, dtype), array);
  }
  const CurrentSpan checked_here({});
  const NodePtr result = as_type(array, dtype);
  const NodePtr is_kept =
      (equal(result, array) & equal(converted(result, array->dtype()), array)) | is_nan(result);
  if (exec::holds_anywhere(~is_kept))
    throw given.error({}, "a value would change on becoming {}", dtype);
  return copy_in_order(given, result, array);
}

Value iinfo(const Arguments& given) {
  const DType dtype = given.get({}, dtype_in_value);
  if (!is_integer(dtype))
    throw given.error({}, "iinfo needs an integer dtype, not {}", dtype)
        .hint("finfo describes floats");
  return named_tuple(
      {"min max bits dtype", "iinfo"},
      {integer(lowest(dtype)), integer(highest(dtype)), integer(8 * itemsize(dtype)), dtype});
}

Value finfo(const Arguments& given) {
  const DType dtype = real_part_of(given.get({}, dtype_in_value));
  if (!is_inexact(dtype))
    throw given.error({}, "finfo needs a float or complex dtype, not {}", dtype)
        .hint("iinfo describes integers");
  const int bits = static_cast<int>(8 * itemsize(dtype));
  const DTypeInfo& info = info_of(dtype);
  const int fraction_bits = info.digits - 1;
  const int exponent_bits = bits - info.digits;
  const int highest_exponent = info.max_exponent;
  const int lowest_exponent = info.min_exponent - 1;
  const int digits = std::max(static_cast<int>(fraction_bits * std::log10(2.0)), 1);
  const auto power = [&](int exponent) { return constant(std::ldexp(1.0, exponent), dtype); };
  // Without infinities, the highest code is NaN.
  const double largest =
      std::ldexp(2 - std::ldexp(info.has_infinity ? 1 : 2, -fraction_bits), highest_exponent - 1);
  return named_tuple(
      {"eps epsneg min max tiny smallest_normal smallest_subnormal resolution precision bits nmant "
       "nexp iexp minexp maxexp dtype",
       "finfo"},
      {power(-fraction_bits), power(-fraction_bits - 1), constant(-largest, dtype),
       constant(largest, dtype), power(lowest_exponent), power(lowest_exponent),
       power(lowest_exponent - fraction_bits), constant(1 / std::pow(10.0, digits), dtype),
       integer(digits), integer(bits), integer(fraction_bits), integer(exponent_bits),
       integer(exponent_bits), integer(lowest_exponent), integer(highest_exponent), dtype});
}

Value issubdtype(const Arguments& given) {
  const DType dtype = given.get("arg1", to_dtype);
  const auto* name = given["arg2"].as<std::string>();
  for (const DTypeClass& group : dtype_classes) {
    if (name != nullptr && *name == group.name)
      return boolean(kind_of(dtype) >= group.first && kind_of(dtype) <= group.last);
  }
  const DType other = given.get("arg2", to_dtype);
  return boolean(dtype.id() == other.id());
}

Value isdtype(const Arguments& given) {
  constexpr std::array<std::array<std::string_view, 2>, 7> letters_of_kinds{
      {{"bool", "b"},
       {"signed integer", "i"},
       {"unsigned integer", "u"},
       {"integral", "iu"},
       {"real floating", "f"},
       {"complex floating", "c"},
       {"numeric", "iufc"}}};
  const DType dtype = given.get({}, to_dtype);
  const auto includes = [&](const Value& kind) {
    for (const auto& [name, letters] : letters_of_kinds) {
      if (kind.is<std::string>() && to_string(kind) == name)
        return letters.find(kind_letter(dtype)) != letters.npos;
    }
    return to_dtype(kind) == dtype;
  };
  return boolean(std::ranges::any_of(tuple_items(given["kind"]), includes));
}

Value byteswap(const Arguments& given) {
  const NodePtr array = given.array();
  const NodePtr bytes = reshape(reinterpreted(flattened(array), DType::uint8),
                                {-1, itemsize(real_part_of(array->dtype()))});
  const NodePtr swapped =
      reshape(reinterpreted(flattened(reversed_along(bytes, 1)), array->dtype()), array->shape());
  if (given.flag("inplace")) given.change_first(swapped);
  return swapped;
}

Value min_scalar_type(const Arguments& given) {
  if (has_items(given[{}])) return given.array()->dtype();
  const Number number = given.get({}, to_number);
  const DType natural = default_dtype(number);
  for (const DTypeInfo& info : numpy_number_dtypes) {
    const bool suits =
        is_integer(natural)
            ? is_integer(info.dtype) &&
                  (info.kind == DTypeKind::signed_integer) == (integer_value(number) < 0) &&
                  fits(integer_value(number), info.dtype)
            : info.kind == kind_of(natural) &&
                  exec::holds_anywhere(
                      equal(each("isinf", constant(number, info.dtype)), each("isinf", number)));
    if (suits) return info.dtype;
  }
  throw given.error({}, "no dtype holds this integer");
}

Value has_complex_dtype(const Arguments& given, bool wanted) {
  return boolean(is_complex(given.array()->dtype()) == wanted);
}

}  // namespace

Builtins dtype_functions() {
  return {
      {"astype", "a, dtype, order='K', casting='unsafe', *, copy=True",
       "Converts to a dtype, as calling the dtype does. It warns if a value wraps; with "
       "`casting='same_value'` any change is an error.",
       "arange(3).astype(float32)", astype, Method::call,
       Traits{.keeps_metadata = Derivation::modified, .keeps_names_in_python = true}},
      {"view", "a, dtype=None",
       "The same bytes as another dtype. The last axis makes up for a change of size.",
       "float32([1]).view(uint8)",
       [](const Arguments& given) {
         return reinterpreted(given.array(), given.dtype().value_or(given.array()->dtype()));
       },
       Method::opaque, Traits{.is_view = always}},
      {"dtype", "a", "The dtype of an array, or the one that a string names.", "dtype('f4')",
       [](const Arguments& given) -> Value { return given.get({}, dtype_in_value); },
       Method::inspect, Traits{Form::attribute}},
      {"itemsize", "a", "The bytes of one element.", "zeros(2, int16).itemsize",
       [](const Arguments& given) { return integer(itemsize(given.get({}, dtype_in_value))); },
       Method::inspect, Traits{Form::attribute}},
      {"dtype.name", "dtype", "A dtype's name, as a string.", "dtype('u1').name",
       [](const Arguments& given) { return name_of(given.get({}, to_dtype)); }, Method::opaque,
       Traits{Form::attribute}},
      {"dtype.kind", "dtype", "One of b, i, u, f, c, m, M and U.", "dtype('u1').kind",
       [](const Arguments& given) { return std::string(1, kind_letter(given.get({}, to_dtype))); },
       Method::opaque, Traits{Form::attribute}},
      {"iinfo", "dtype", "An integer dtype's `min`, `max` and `bits`.", "iinfo(int16).max", iinfo,
       Method::inspect},
      {"finfo", "dtype",
       "A float dtype's `eps`, `min`, `max`, `tiny` and more. Print it to see them all.",
       "finfo(float16).bits", finfo, Method::inspect},
      {"result_type", "*values", "The dtype that arrays, dtypes and plain numbers promote to.",
       "result_type(int8, uint8, 3)",
       [](const Arguments& given) {
         if (given.rest().empty()) throw Error("result_type needs at least one argument");
         std::vector<Value> values = given.rest();
         for (Value& value : values) value = value.is<std::string>() ? to_dtype(value) : value;
         return common_dtype(values);
       },
       Method::inspect},
      {"promote_types", "type1, type2", "The smallest dtype that both cast to safely.",
       "promote_types(int16, float16)",
       [](const Arguments& given) {
         return promote(given.get("type1", to_dtype), given.get("type2", to_dtype));
       }},
      {"can_cast", "from_, to, casting='safe'", "Whether a rule allows a cast.",
       "can_cast(int64, float32)",
       [](const Arguments& given) {
         if (given[{}].is<Number>())
           throw given.error(
               {}, "can_cast needs a dtype or an array, since a plain number has no dtype");
         return boolean(
             can_cast(given.get({}, dtype_in_value), given.get("to", to_dtype), given.casting()));
       },
       Method::inspect},
      {"min_scalar_type", "a", "The smallest dtype of a number's kind whose range includes it.",
       "min_scalar_type(300)", min_scalar_type},
      {"issubdtype", "arg1, arg2",
       "Whether a dtype is another, or is among `number`, `integer`, `signedinteger`, "
       "`unsignedinteger`, `inexact`, `floating` or `complexfloating`.",
       "issubdtype(uint8, integer)", issubdtype},
      {"isdtype", "dtype, kind",
       "Whether a dtype is another, or of a kind such as `'integral'` or `'real floating'`, or any "
       "in a tuple.",
       "isdtype(int8, 'integral')", isdtype},
      {"ndarray.byteswap", "a, inplace=False", "Reverses the bytes of each number.",
       "int16([1, 256]).byteswap()", byteswap, Method::call},
      {"iterable", "y", "Whether it has items.", "iterable(3)",
       [](const Arguments& given) {
         return boolean(has_items(given[{}]) || given[{}].is<std::string>() ||
                        given[{}].is<GroupPtr>());
       },
       Method::inspect},
      {"iscomplexobj", "x", "Whether the dtype is complex.", "iscomplexobj([1 + 0j])",
       [](const Arguments& given) { return has_complex_dtype(given, true); }, Method::inspect},
      {"isrealobj", "x", "Whether the dtype is not complex.", "isrealobj([1 + 0j])",
       [](const Arguments& given) { return has_complex_dtype(given, false); }, Method::inspect},
      {"isscalar", "element", "Whether it is a number, a 0-d array or a string.", "isscalar([3])",
       [](const Arguments& given) {
         return boolean(given[{}].is<std::string>() ||
                        (is_numeric(given[{}]) && !has_items(given[{}])));
       },
       Method::inspect},
  };
}

}  // namespace ndc::library
