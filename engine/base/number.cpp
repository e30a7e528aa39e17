#include "engine/base/number.h"

#include <cmath>

#include "engine/base/error.h"

namespace ndc {

double real_value(const Number& number) {
  if (const auto* real = std::get_if<double>(&number)) return *real;
  if (const auto* complex = std::get_if<ComplexNumber>(&number)) return complex->real;
  return static_cast<double>(integer_value(number));
}

Int128 integer_value(const Number& number) {
  if (const auto* integer = std::get_if<Int128>(&number)) return *integer;
  if (const auto* truth = std::get_if<bool>(&number)) return *truth;
  const auto* real = std::get_if<double>(&number);
  if (real == nullptr) throw type_error("a complex number cannot become an integer");
  if (!(std::fabs(*real) < 0x1p127)) {
    throw Error("{} cannot become an integer", *real)
        .as(std::isnan(*real)   ? ExceptionClass::value_error
            : std::isinf(*real) ? ExceptionClass::overflow_error
                                : ExceptionClass::none);
  }
  return static_cast<Int128>(*real);
}

bool is_nonzero(const Number& number) {
  return std::visit([](auto value) { return value != decltype(value){}; }, number);
}

std::string integer_text(Int128 value) {
  // to_string() is faster, but has no overload for 128 bits.
  const auto narrow = static_cast<std::int64_t>(value);
  return narrow == value ? std::to_string(narrow) : formatted("{}", value);
}

}  // namespace ndc
