#include "engine/ops/number_text.h"

#include <charconv>
#include <cmath>
#include <cstdlib>

#include "engine/base/text.h"

namespace ndc::ops {
namespace {

/// Python's bounds for writing a float without an exponent.
bool is_positional(double value) {
  return value == 0 || (std::fabs(value) >= 1e-4 && std::fabs(value) < 1e16);
}

/// The double that is written with the fewest digits and still rounds to `value` in `dtype`.
double shortest_equivalent(double value, DType dtype) {
  if (dtype == DType::float64) return value;
  // As ml_dtypes prints them. With the fewest digits, 448 would be 450.
  if (is_ml_float(dtype)) return std::strtod(formatted("{:.6g}", value).c_str(), nullptr);
  std::array<char, 32> text{};
  for (int decimals = 0;; ++decimals) {
    const auto written = dtype == DType::float32
                             ? std::to_chars(text.begin(), text.end(), static_cast<float>(value),
                                             std::chars_format::scientific)
                             : std::to_chars(text.begin(), text.end(), value,
                                             std::chars_format::scientific, decimals);
    double candidate = 0;
    std::from_chars(text.data(), written.ptr, candidate);
    if (dtype == DType::float32 || real_value(rounded_to(candidate, dtype)) == value)
      return candidate;
  }
}

/// Without a trailing `.0`, as in the parts of a complex number.
std::string real_text(double value, DType dtype, const NumberStyle& style) {
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value < 0 ? "-inf" : "inf";
  if (!style.precision || style.trim) value = shortest_equivalent(value, dtype);
  if (style.precision) {
    // A number too small for the places gets an exponent instead of becoming zero.
    const bool fixed =
        value == 0 || (std::fabs(value) < 1e16 && (!style.trim || is_positional(value)) &&
                       std::fabs(value) >= std::pow(10.0, -*style.precision) / 2);
    std::string text = formatted(fixed ? "{:.{}f}" : "{:.{}e}", value, *style.precision);
    if (!style.trim) return text;
    value = std::strtod(text.c_str(), nullptr);
  }
  if (std::fabs(value) >= style.exponent_from) {
    std::array<char, 32> text{};
    return {text.data(),
            std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific).ptr};
  }
  return formatted("{}", value);  // fmt switches to an exponent where Python does.
}

}  // namespace

double numpy_exponent_from(DType dtype) {
  return dtype == DType::float16 ? 1e3 : real_part_of(dtype) == DType::float32 ? 1e6 : 1e16;
}

std::string number_text(const Number& number, DType dtype, const NumberStyle& style) {
  if (const auto* truth = std::get_if<bool>(&number)) return *truth ? "True" : "False";
  if (const auto* whole = std::get_if<Int128>(&number)) return integer_text(*whole);
  if (const auto* real = std::get_if<double>(&number)) {
    const std::string text = real_text(*real, dtype, style);
    const bool fixed_places = style.precision && !style.trim;
    return !fixed_places && text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
  }
  const auto [real, imag] = std::get<ComplexNumber>(number);
  std::string imaginary = real_text(imag, real_part_of(dtype), style) + "j";
  if (real == 0 && !std::signbit(real)) return imaginary;
  return formatted("({}{}{})", real_text(real, real_part_of(dtype), style),
                   imaginary.starts_with('-') ? "" : "+", imaginary);
}

}  // namespace ndc::ops
