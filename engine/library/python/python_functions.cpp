#include <algorithm>
#include <cmath>

#include "engine/base/warnings.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/views.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/text/format_spec.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/members.h"
#include "engine/library/table.h"
#include "parser/literals.h"

namespace ndc::library {
namespace {

/// A file's group that stands for an array has that array's length, so that it fits its shape.
Index len(const Value& value) {
  if (!is_plain_group(value) || dictionary_in(value) != nullptr) return length_of(value);
  const Value opened = with_groups_opened(value);
  const auto* array = opened.as<NodePtr>();
  if (array == nullptr || (*array)->ndim() == 0) return length_of(value);
  warn(Error("len() of {} is the length of its one array", (*value.as<GroupPtr>())->address())
           .hint("name the array, as in FILE:MEMBER, or count members with len(list(..))"));
  return (*array)->length(0);
}

constexpr std::string_view ascii_blanks = " \t\n\r\f\v";

Number number_from(const Value& value) {
  const auto* text = value.as<std::string>();
  if (text == nullptr) return to_number(value);
  if (const auto number = parse_number(trimmed(*text, ascii_blanks))) return *number;
  throw Error("'{}' is not a number", *text);
}

/// As Python reads it, so that `1.5` is an error.
Int128 integer_in_base(const std::string& text, Index base) {
  if (base != 2 && base != 8 && base != 10 && base != 16)
    throw Error("the base can be 2, 8, 10 or 16, but is {}", base).uncatchable();
  std::string literal = lower_case(trimmed(text, ascii_blanks));
  const std::size_t start = literal.find_first_of("+-") == 0 ? 1 : 0;
  const std::string_view prefix = base == 2 ? "0b" : base == 8 ? "0o" : base == 16 ? "0x" : "";
  if (literal.compare(start, prefix.size(), prefix) != 0) literal.insert(start, prefix);
  const bool has_only_digits =
      literal.find_first_not_of(base == 16 ? "0123456789_abcdef" : "0123456789_",
                                start + prefix.size()) == literal.npos;
  if (const auto number = has_only_digits ? parse_number(literal) : std::nullopt)
    return integer_value(*number);
  throw Error("invalid literal for int() with base {}: {}", base, quoted_text(text));
}

Value int_function(const Arguments& arguments) {
  if (arguments.has("base") || (in_python() && arguments["x"].is<std::string>()))
    return integer(integer_in_base(arguments.get("x", to_string),
                                   arguments.optional("base", to_index).value_or(10)));
  return integer(integer_value(arguments.get("x", number_from)));
}

Value float_function(const Arguments& arguments) {
  if (const auto* text = arguments["x"].as<std::string>(); text != nullptr && in_python()) {
    const std::string_view digits = trimmed(*text, ascii_blanks);
    // Python's `float` refuses `0b1`, `0o7`, `0xf`, `(1j)`, `True` and `False`, which parse here.
    const auto number =
        digits.find_first_of("bBoOxXjJrl(") == digits.npos ? parse_number(digits) : std::nullopt;
    if (!number) throw Error("could not convert string to float: {}", quoted_text(*text));
    return Number(std::copysign(real_value(*number), digits.starts_with('-') ? -1 : 1));
  }
  const Number number = arguments.get("x", number_from);
  if (is_complex(default_dtype(number))) {
    throw type_error("a complex number cannot become a float").hint("take its real part or abs");
  }
  return Number(real_value(number));
}

Value complex_function(const Arguments& arguments) {
  const auto parts = [](const Number& number) {
    const auto* complex = std::get_if<ComplexNumber>(&number);
    return complex != nullptr ? *complex : ComplexNumber{real_value(number), 0};
  };
  const Number first = arguments.get("real", number_from);
  const ComplexNumber real = parts(first);
  const auto imag = arguments.optional("imag", to_number);
  if (!imag) return Number(real);
  const double own = is_complex(default_dtype(first)) ? real.imag : -0.0;
  return Number(ComplexNumber{real.real - parts(*imag).imag, own + parts(*imag).real});
}

Value range_function(const Arguments& arguments) {
  const auto second = arguments.optional("stop", to_index);
  const Index first = arguments.get("start", to_index);
  const Index start = second ? first : 0;
  const Index step = arguments.optional("step", to_index).value_or(1);
  if (step == 0) throw Error("the step of range cannot be zero");
  const Int128 count = (Int128{second.value_or(first)} - start + step + (step > 0 ? -1 : 1)) / step;
  return Range{{start, to_index(integer(std::max<Int128>(count, 0))), step}};
}

Value slice_function(const Arguments& given) {
  const auto is_position = [](const Argument& argument) {
    const Value& bound = argument.value;
    return bound.is<None>() ||
           (is_numeric(bound) && is_integral(operand_type(to_operand(bound)).dtype));
  };
  // Any other bounds are labels.
  if (!std::ranges::all_of(given.all(), is_position)) {
    return named_tuple(loose_slice,
                       given.find("stop") == nullptr
                           ? std::vector{Value(), given["start"], Value()}
                           : std::vector{given["start"], given["stop"], given["step"]});
  }
  const auto first = given.optional("start", to_clamped_index);
  if (given.find("stop") == nullptr) return Slice{.stop = first};
  return Slice{first, given.optional("stop", to_clamped_index),
               given.optional("step", to_clamped_index)};
}

Value nested_lists(const Shape& shape, std::size_t axis, const Number*& next) {
  if (axis == shape.size()) return *next++;
  require_sequence_length(shape[axis]);
  std::vector<Value> items(shape[axis]);
  for (Value& item : items) item = nested_lists(shape, axis + 1, next);
  return list_of(std::move(items));
}

/// Strings and times have no plain form but themselves.
Value items_as_lists(const Value& value) {
  if (!has_items(value)) return value;
  std::vector<Value> items = items_of(value);
  for (Value& item : items) item = items_as_lists(item);
  return list_of(std::move(items));
}

Value tolist(const Arguments& given) {
  const NodePtr array = given.array();
  if (!is_number(array->dtype())) return items_as_lists(array);
  require_sequence_length(array->size());
  const std::vector<Number> numbers = exec::read_numbers(array);
  const Number* next = numbers.data();
  return nested_lists(array->shape(), 0, next);
}

Value item(const Arguments& given) {
  NodePtr array = given.array("a");
  const std::vector<Value>& rest = given.rest();
  const Value index = rest.size() == 1 ? rest[0] : tuple_of(rest);
  array = indexed(is_tuple(index) ? array : flattened(array), to_selectors(index));
  if (array->size() != 1)
    throw Error("item needs one element, but this has shape {}", array->shape());
  if (!is_number(array->dtype())) return with_lone_string(reshape(array, {}));
  return exec::read_number(array);
}

}  // namespace

Builtins python_functions() {
  Builtins functions{
      {"int", "x=0, base=None", "A plain integer, from a number or its text. As a dtype, int64.",
       "int(-2.7)", int_function, Method::passthrough, Traits{.as_dtype = DType::int64}},
      {"float", "x=0", "A plain float, from a number or its text. As a dtype, float64.",
       "float('1e3')", float_function, Method::passthrough, Traits{.as_dtype = DType::float64}},
      {"complex", "real, imag=None", "A plain complex number. As a dtype, complex128.",
       "complex(1, 2)", complex_function, Method::passthrough,
       Traits{.as_dtype = DType::complex128}},
      {"range", "start, stop=None, step=None",
       "Integers from start up to stop, or from 0 up to a lone argument.", "list(range(1, 7, 2))",
       range_function},
      {"slice", "start, stop=None, step=None",
       "What `start:stop:step` is in an index. A lone argument is the stop.",
       "arange(5)[slice(1, 3)]", slice_function},
      {"len", "x", "The number of items, or the length of the first axis.", "len(zeros((3, 4)))",
       [](const Arguments& given) { return integer(given.get("x", len)); }, Method::passthrough,
       Traits{.reads_only_shape = true}},
      {"list", "x=()", "The items, as a list.", "list('ab')",
       [](const Arguments& given) { return list_of(given.get("x", items_of)); }},
      {"tuple", "x=()", "The items, as a tuple.", "tuple(range(2))",
       [](const Arguments& given) { return tuple_of(given.get("x", items_of)); }},
      {"str", "x=''", "The value as a string. As a dtype, text.", "str(0.5) + '!'",
       [](const Arguments& given) { return str_of(given["x"]); }, Method::passthrough,
       Traits{.as_dtype = DType::text}},
      {"repr", "x", "As `str`, but a string is in quotes.", "repr('a')",
       [](const Arguments& given) { return repr_of(given["x"]); }},
      {"format", "x, spec=''", "The value as a field of an f-string gives it.",
       "format(0.5, '.1%')",
       [](const Arguments& given) {
         return format_value(given["x"], given.get("spec", to_string));
       }},
      {"hex bin oct", "x", "An integer as a literal in base 16, 2 or 8.", "hex(255)",
       [](const Arguments& given) {
         const std::string_view name = given.function_name();
         return format_value(given["x"], name == "hex" ? "#x" : name == "bin" ? "#b" : "#o");
       }},
      {"ndarray.is_integer", "x", "Whether a number has no fraction.", "(2.0).is_integer()",
       [](const Arguments& given) { return boolean(std::fmod(given.real("x"), 1) == 0); }},
      {"ndarray.tolist", "a", "The elements, as nested lists of plain numbers.", "eye(2).tolist()",
       tolist},
      {"ndarray.item", "a, *position", "One element, as a plain number.",
       "arange(6).reshape(2, 3).item(1, 0)", item},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
