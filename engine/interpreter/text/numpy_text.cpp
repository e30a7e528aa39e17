#include "engine/interpreter/text/numpy_text.h"

#include <charconv>
#include <cmath>
#include <cstring>

#include "engine/exec/evaluate.h"
#include "engine/graph/formula.h"
#include "engine/graph/reductions.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/ops/conversions.h"

namespace ndc::interpreter {
namespace {

/// A finite float's digits before and after the point, and its exponent with the sign, if any.
struct Digits {
  std::string whole;
  std::string fraction;
  std::string exponent;

  static Digits of(std::string_view text) {
    const std::size_t end = std::min(text.find('e'), text.size());
    const std::size_t point = std::min(text.find('.'), end);
    return {std::string(text.substr(0, point)),
            std::string(text.substr(point, end - point).substr(point < end ? 1 : 0)),
            std::string(text.substr(std::min(end + 1, text.size())))};
  }
};

/// The fewest digits that tell the value from the others of its dtype, but no more than the
/// precision allows.
Digits shortest_digits(double value, DType dtype, bool has_exponent) {
  std::array<char, 512> text{};
  const double shortest = std::strtod(number_text(value, dtype).c_str(), nullptr);
  const auto form = has_exponent ? std::chars_format::scientific : std::chars_format::fixed;
  Digits digits =
      Digits::of({text.data(), std::to_chars(text.begin(), text.end(), shortest, form).ptr});
  const int precision = numpy_print_options().precision;
  if (std::ssize(digits.fraction) <= precision) return digits;
  digits = Digits::of(formatted(has_exponent ? "{:.{}e}" : "{:.{}f}", value, precision));
  digits.fraction.resize(trimmed_end(digits.fraction, "0").size());
  return digits;
}

bool needs_exponents(const std::vector<double>& values, DType dtype) {
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    least = std::min(least, std::abs(value));
    most = std::max(most, std::abs(value));
  }
  // NumPy compares these in the array's dtype.
  const auto rounded = [&](double value) { return real_value(rounded_to(value, dtype)); };
  return most >= std::min(1e8, numpy_exponent_from(dtype)) ||
         (most > 0 && !numpy_print_options().suppresses_exponents &&
          (least < rounded(1e-4) || rounded(most / least) > 1000));
}

/// All of one width, with their points in line.
Strings float_cells(const std::vector<double>& values, DType dtype, bool has_sign) {
  const bool has_exponent = needs_exponents(values, dtype);
  const auto signed_text = [&](const std::string& text) {
    return has_sign && !text.starts_with('-') ? '+' + text : text;
  };
  std::size_t whole = 0;
  std::size_t fraction = 0;
  std::size_t exponent = 0;
  std::size_t longest_word = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) {
      longest_word = std::max(longest_word, signed_text(number_text(value, dtype)).size());
      continue;
    }
    const Digits digits = shortest_digits(value, dtype, has_exponent);
    whole = std::max(whole, signed_text(digits.whole).size());
    fraction = std::max(fraction, digits.fraction.size());
    exponent = std::max(exponent, digits.exponent.size());
  }
  const auto text_of = [&](double value) {
    if (!std::isfinite(value)) return signed_text(number_text(value, dtype));
    const Digits digits = has_exponent ? Digits::of(formatted("{:.{}e}", value, fraction))
                                       : shortest_digits(value, dtype, false);
    const std::string number =
        formatted("{}.{:{}}", signed_text(digits.whole), digits.fraction, fraction);
    return has_exponent ? formatted("{}e{}{:0>{}}", number, digits.exponent[0],
                                    digits.exponent.substr(1), exponent - 1)
                        : number;
  };
  const std::size_t width =
      std::max(whole + 1 + fraction + (has_exponent ? 1 + exponent : 0), longest_word);
  Strings cells(values.size());
  std::ranges::transform(values, cells.begin(),
                         [&](double value) { return formatted("{:>{}}", text_of(value), width); });
  return cells;
}

std::string plain_cell(DType dtype, const std::byte* element) {
  const std::string text = element_text(dtype, element);
  if (is_text(dtype) || is_datetime(dtype) || text == "NaT") return quoted_text(text);
  return is_timedelta(dtype) ? text.substr(0, text.find(' '))
                             : formatted("{:>{}}", text, dtype == DType::boolean ? 5 : 1);
}

std::string laid_out(const NodePtr& array, const Excerpt::Layout& layout) {
  const NumpyPrintOptions& options = numpy_print_options();
  if (array->size() <= options.limits.most_in_full) require_sequence_length(array->size());
  const DType dtype = array->dtype();
  std::vector<double> reals;
  std::vector<double> imaginaries;
  const auto collect = [&](DType /*dtype*/, const std::byte* element) {
    if (!is_inexact(dtype)) return plain_cell(dtype, element);
    const Number number = load_number(dtype, element);
    reals.push_back(real_value(number));
    if (is_complex(dtype)) imaginaries.push_back(std::get<ComplexNumber>(number).imag);
    return std::string();
  };
  Excerpt excerpt(array, collect, options.limits);
  Strings& cells = excerpt.cells();
  if (is_inexact(dtype)) {
    cells = float_cells(reals, real_part_of(dtype), false);
    Strings parts = float_cells(imaginaries, real_part_of(dtype), true);
    for (std::size_t index = 0; index < parts.size(); ++index)
      cells[index] += parts[index].insert(trimmed_end(parts[index], " ").size(), "j");
  } else if (!is_text(dtype)) {
    std::size_t width = 0;
    for (const std::string& cell : cells) width = std::max(width, cell.size());
    for (std::string& cell : cells) cell.insert(0, width - cell.size(), ' ');
  }
  return excerpt.bracketed(layout);
}

std::string dtype_argument(const NodePtr& array) {
  const DType dtype = array->dtype();
  if (is_time(dtype)) return formatted("dtype='{}'", dtype);
  if (!is_text(dtype)) return formatted("dtype={}", dtype);
  const Number longest =
      array->size() == 0 ? Int128{1} : exec::read_number(reduce_max(each("str_len", array), {}));
  return formatted("dtype='<U{}'", integer_text(std::max<Int128>(integer_value(longest), 1)));
}

std::string scalar_repr(const NodePtr& scalar) {
  const DType dtype = scalar->dtype();
  const std::string text = numpy_str(scalar);
  if (is_text(dtype)) return quoted_text(text);
  if (dtype == DType::boolean) return formatted("np.{}_", text);
  if (is_datetime(dtype)) return formatted("np.datetime64('{}')", text);
  if (!is_timedelta(dtype))
    return formatted(text.starts_with('(') ? "np.{}{}" : "np.{}({})", dtype, text);
  const std::string name = formatted("{}", dtype);
  return formatted(
      "np.timedelta64({},'{}')", Excerpt(scalar, plain_cell).bracketed({}),
      trimmed(std::string_view(name).substr(std::min(name.find('['), name.size())), "[]"));
}

}  // namespace

NumpyPrintOptions& numpy_print_options() {
  static NumpyPrintOptions options;
  return options;
}

std::string numpy_str(const NodePtr& array) {
  if (array->ndim() > 0) return laid_out(array, {numpy_print_options().line_width, ""});
  const auto spell = [](DType dtype, const std::byte* element) {
    return element_text(dtype, element, {.exponent_from = numpy_exponent_from(dtype)});
  };
  return Excerpt(array, spell).bracketed({});
}

std::string numpy_repr(const NodePtr& array) {
  if (array->ndim() == 0) return scalar_repr(array);
  const NumpyPrintOptions& options = numpy_print_options();
  constexpr std::string_view prefix = "array(";
  const std::string text = laid_out(array, {options.line_width - 1, ",", prefix});
  const DType dtype = array->dtype();
  Strings extras;
  if (array->size() == 0 ? array->ndim() > 1 : array->size() > options.limits.most_in_full)
    extras.push_back(formatted("shape={}", array->shape()));
  const bool is_implied = dtype == DType::boolean || dtype == DType::int64 ||
                          dtype == DType::float64 || dtype == DType::complex128;
  if (!is_implied || array->size() == 0) extras.push_back(dtype_argument(array));
  if (extras.empty()) return text + ")";
  const std::string end = joined(extras) + ")";
  const bool fits = character_count(text.substr(text.rfind('\n') + 1)) + 2 + std::ssize(end) <=
                    options.line_width;
  return formatted("{},{}{}", text, fits ? " " : "\n" + std::string(prefix.size(), ' '), end);
}

}  // namespace ndc::interpreter
