#include "parser/literals.h"

#include <array>
#include <cctype>
#include <cstdlib>
#include <tao/pegtl/contrib/unescape.hpp>

#include "engine/base/error.h"
#include "parser/tokens.h"

namespace ndc::parser {
namespace {

constexpr auto nowhere = std::string_view::npos;

Int128 integer_from(std::string_view digits, int base) {
  Int128 value = 0;
  for (const char digit : digits) {
    const int worth = digit >= 'a' ? digit - 'a' + 10 : digit - '0';
    if (__builtin_mul_overflow(value, base, &value) ||
        __builtin_add_overflow(value, worth, &value)) {
      throw Error("this integer does not fit in 128 bits").hint("write it as a float, as in 1e40");
    }
  }
  return value;
}

std::optional<Number> parse_signed(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const double sign = negative ? -1 : 1;
  if (const std::string word = lower_case(text);
      word == "inf" || word == "infinity" || word == "nan") {
    return sign * std::strtod(word.c_str(), nullptr);
  }
  if (!is_number_literal(text)) return std::nullopt;
  const Number size = number_from_literal(text);
  if (const auto* integer = std::get_if<Int128>(&size)) return negative ? -*integer : *integer;
  if (const auto* real = std::get_if<double>(&size)) return sign * *real;
  return ComplexNumber{0, sign * std::get<ComplexNumber>(size).imag};
}

}  // namespace

Number number_from_literal(std::string_view literal) {
  std::string text = lower_case(literal);
  std::erase(text, '_');
  if (const std::size_t prefix = text.size() > 2 ? std::string_view("box").find(text[1]) : nowhere;
      prefix != nowhere) {
    return integer_from(text.substr(2), std::array{2, 8, 16}[prefix]);
  }
  if (text.find_first_of(".ej") == nowhere) return integer_from(text, 10);
  const double value = std::strtod(text.c_str(), nullptr);
  return text.back() == 'j' ? Number(ComplexNumber{0, value}) : Number(value);
}

std::optional<Number> parse_number(std::string_view text) {
  if (text == "True" || text == "False") return text == "True";
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  if (const auto number = parse_signed(text)) return number;
  for (auto sign = text.find_first_of("+-", 1); sign != nowhere;
       sign = text.find_first_of("+-", sign + 1)) {
    const auto real = parse_signed(text.substr(0, sign));
    const auto imaginary = parse_signed(text.substr(sign));
    if (real && imaginary && !std::holds_alternative<ComplexNumber>(*real) &&
        std::holds_alternative<ComplexNumber>(*imaginary)) {
      return ComplexNumber{real_value(*real), std::get<ComplexNumber>(*imaginary).imag};
    }
  }
  return std::nullopt;
}

std::string text_from_escape(std::string_view escape) {
  const char code = escape[1];
  if (code == '\n') return "";
  if (const std::size_t known = std::string_view("abfnrtv").find(code); known != nowhere) {
    return {"\a\b\f\n\r\t\v"[known]};
  }
  const bool hexadecimal = code == 'x' || code == 'u' || code == 'U';
  if (!hexadecimal && std::isdigit(code) == 0) return {code};
  const Int128 point =
      integer_from(lower_case(escape.substr(hexadecimal ? 2 : 1)), hexadecimal ? 16 : 8);
  std::string text;
  if (!tao::pegtl::unescape::utf8_append_utf32(text, static_cast<unsigned>(point))) {
    throw Error("{} is not a Unicode character", escape);
  }
  return text;
}

}  // namespace ndc::parser
