#include "engine/interpreter/text/format_spec.h"

#include <cctype>
#include <cmath>
#include <cstring>
#include <ctime>

#include "engine/base/error.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/interpreter/values/convert.h"
#include "engine/ops/conversions.h"
#include "engine/types/time_text.h"

namespace ndc::interpreter {
namespace {

/// `[[fill]align][sign][#][0][width][grouping][.precision][type]`. fmt's own dialect lacks `=`
/// alignment, grouping and `%`, so it writes only the digits.
class FormatSpec {
 public:
  explicit FormatSpec(std::string_view text) : whole_(text), rest_(text) {
    const std::string_view first = first_characters(rest_, 1);
    if (rest_.find_first_of("<>=^", first.size()) == first.size()) {
      fill_ = first;
      rest_.remove_prefix(first.size());
    }
    align_ = take("<>=^");
    sign_ = take("+- ");
    alternate_ = take("#") != 0;
    zeros_ = take("0") != 0;
    if (fill_.empty()) fill_ = zeros_ ? "0" : " ";
    width_ = take_count().value_or(0);
    grouping_ = take(",_");
    const bool has_point = take(".") != 0;
    if (has_point) precision_ = take_count();
    type_ = take("bdoxXeEfFgG%s");
    if (!rest_.empty() || (has_point && !precision_)) {
      throw Error("'{}' is not a format", whole_).hint("formats are Python's: .3f, >8d, ,.0f, .1%");
    }
  }

  std::string of_text(std::string_view text) const {
    if ((type_ != 0 && type_ != 's') || sign_ != 0 || grouping_ != 0) throw misfit("text");
    return padded("", precision_ ? first_characters(text, *precision_) : text, '<');
  }

  std::string of_number(const Number& number, DType dtype) const {
    if (const auto* complex = std::get_if<ComplexNumber>(&number)) {
      if (type_ == 0 && !precision_) return padded("", number_text(number, dtype), '>');
      return padded(
          sign_text(std::signbit(complex->real)),
          formatted("{}{}{}j", real_digits(complex->real, dtype),
                    std::signbit(complex->imag) ? '-' : '+', real_digits(complex->imag, dtype)),
          '>');
    }
    const bool real = is_inexact(dtype) || is_one_of("eEfFgG%");
    const double value = real_value(number);
    std::string prefix = sign_text(std::signbit(value) && !std::isnan(value));
    if (alternate_ && is_one_of("boxX")) prefix += {'0', type_};
    const std::string digits =
        real ? real_digits(value, dtype) : whole_digits(integer_value(number));
    return padded(prefix, grouped(digits, width_ - std::ssize(prefix)), zeros_ ? '=' : '>');
  }

 private:
  char take(std::string_view choices) {
    if (rest_.find_first_of(choices) != 0) return 0;
    const char taken = rest_.front();
    rest_.remove_prefix(1);
    return taken;
  }

  std::optional<int> take_count() {
    constexpr int most = 10'000;
    std::optional<int> count;
    while (const char digit = take("0123456789")) {
      count = count.value_or(0) * 10 + (digit - '0');
      if (*count > most) throw Error("a format's width and precision can be at most {}", most);
    }
    return count;
  }

  bool is_one_of(std::string_view types) const { return types.find(type_) != types.npos; }

  Error misfit(std::string_view what) const {
    return Error("the format '{}' does not apply to {}", whole_, what);
  }

  std::string sign_text(bool negative) const {
    if (negative) return "-";
    return sign_ == '+' || sign_ == ' ' ? std::string{sign_} : "";
  }

  std::string whole_digits(Int128 value) const {
    if (precision_ || type_ == 's') throw misfit("an integer");
    const std::string digits = formatted(formatted("{{:{}}}", type_ == 0 ? 'd' : type_), value);
    return digits.substr(value < 0 ? 1 : 0);
  }

  std::string real_digits(double value, DType dtype) const {
    if (is_one_of("bdoxXs")) throw misfit("a float");
    value = std::fabs(value);
    const int precision = precision_.value_or(6);
    if (type_ == '%') return formatted("{:.{}f}%", value * 100, precision);
    if (type_ != 0) {
      return formatted(formatted("{{:{}.{}{}}}", alternate_ ? "#" : "", precision, type_), value);
    }
    if (!precision_) return number_text(value, real_part_of(dtype));
    // Like 'g', but with a digit after the point, and an exponent where that would be one too many.
    std::string general = formatted("{:.{}g}", value, precision);
    if (general.find_first_of(".en") != general.npos) return general;
    if (std::ssize(general) < precision) return general + ".0";
    const std::string figures = general.substr(1, general.find_last_not_of('0'));
    return formatted("{}{}{}e+{:02}", general[0], figures.empty() || value == 0 ? "" : ".", figures,
                     general.size() - 1);
  }

  /// Zeros that pad to `width` are grouped too.
  std::string grouped(std::string digits, Index width) const {
    const bool decimal = !is_one_of("boxX");
    if (grouping_ == 0 || (decimal && std::isdigit(digits.front()) == 0)) return digits;
    const std::size_t group = decimal ? 3 : 4;
    const std::size_t end = decimal ? digits.find_first_not_of("0123456789") : digits.npos;
    std::string result = digits.substr(std::min(end, digits.size()));
    digits.resize(std::min(end, digits.size()));
    const bool pad = zeros_ && align_ == 0;
    for (std::size_t done = 0; !digits.empty() || (pad && std::ssize(result) < width); ++done) {
      if (done > 0 && done % group == 0) result.insert(0, 1, grouping_);
      result.insert(0, 1, digits.empty() ? '0' : digits.back());
      if (!digits.empty()) digits.pop_back();
    }
    return result;
  }

  std::string padded(std::string_view prefix, std::string_view body, char default_align) const {
    const Index room = std::max<Index>(width_ - std::ssize(prefix) - character_count(body), 0);
    const auto fill = [this](Index count) {
      return joined(std::vector<std::string>(count, std::string(fill_)), "");
    };
    const char align = align_ != 0 ? align_ : default_align;
    if (align == '=') return formatted("{}{}{}", prefix, fill(room), body);
    const Index before = align == '>' ? room : align == '^' ? room / 2 : 0;
    return formatted("{}{}{}{}", fill(before), prefix, body, fill(room - before));
  }

  std::string_view whole_;
  std::string_view rest_;
  std::string_view fill_;
  std::optional<int> precision_;
  int width_ = 0;
  char align_ = 0;
  char sign_ = 0;
  char grouping_ = 0;
  char type_ = 0;
  bool alternate_ = false;
  bool zeros_ = false;
};

}  // namespace

std::string format_value(const Value& value, std::string_view spec) {
  // NumPy formats a scalar as the plain number that it equals.
  if (in_python() && value.is<NodePtr>() && !has_items(value) &&
      is_inexact(to_array(value)->dtype()))
    return format_value(to_number(value), spec);
  if (spec.empty()) return str_of(value);
  if (value.is<NodePtr>() && is_datetime(to_array(value)->dtype()) && spec.find('%') != spec.npos) {
    const auto spell = [&](DType dtype, const std::byte* date) {
      std::int64_t steps = 0;
      std::memcpy(&steps, date, sizeof steps);
      return formatted_date(steps, dtype, spec);
    };
    return Excerpt(to_array(value), spell).bracketed({});
  }
  if (in_python() && (value.is<None>() || value.is<Sequence>()))
    throw type_error("{} takes no format, as '{}' is", describe(value), spec)
        .hint("write !s before the colon");
  const FormatSpec format(spec);
  if (const auto* number = value.as<Number>()) {
    return format.of_number(*number, default_dtype(*number));
  }
  if (!value.is<NodePtr>() && !has_many_elements(value)) return format.of_text(str_of(value));
  const auto spell = [&](DType dtype, const std::byte* element) {
    return is_number(dtype) ? format.of_number(load_number(dtype, element), dtype)
                            : format.of_text(element_text(dtype, element));
  };
  return Excerpt(to_array(value), spell).bracketed({});
}

}  // namespace ndc::interpreter
