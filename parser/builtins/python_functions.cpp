#include "parser/builtins/table.h"
#include "parser/syntax/literals.h"
#include "parser/text/value_text.h"
#include "parser/values/convert.h"
#include "parser/values/iteration.h"

namespace ndc {
namespace {

Number number_from(const Value& value) {
  const auto* text = value.as<std::string>();
  if (text == nullptr) return to_number(value);
  if (const auto number = parse_number(*text)) return *number;
  throw Error("'{}' is not a number", *text);
}

Value int_function(const Arguments& arguments) {
  return integer(integer_value(arguments.get("x", number_from)));
}

Value float_function(const Arguments& arguments) {
  const Number number = arguments.get("x", number_from);
  if (is_complex(default_dtype(number))) {
    throw Error("a complex number cannot become a float").hint("take its real part or abs");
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

}  // namespace

Builtins python_functions() {
  return {
      {"int", "x", int_function, false, DType::int64},
      {"float", "x", float_function, false, DType::float64},
      {"complex", "real, imag=", complex_function, false, DType::complex128},
      {"range", "start, stop=, step=", range_function},
      {"len", "x", [](const Arguments& given) { return integer(given.get("x", length_of)); }},
      {"list", "x", [](const Arguments& given) { return list_of(given.get("x", items_of)); }},
      {"tuple", "x", [](const Arguments& given) { return tuple_of(given.get("x", items_of)); }},
      {"str", "x", [](const Arguments& given) -> Value { return value_text(given["x"]); }},
  };
}

}  // namespace ndc
