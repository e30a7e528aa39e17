#include "engine/interpreter/text/format_strings.h"

#include "engine/interpreter/text/format_spec.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dot_access.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/members.h"

namespace ndc::interpreter {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

/// Removes what comes before `end`, or all if that is npos, and gives it.
std::string_view take_front(std::string_view& text, std::size_t end) {
  const std::string_view front = text.substr(0, end);
  text.remove_prefix(front.size());
  return front;
}

bool take_if(std::string_view& text, char wanted) {
  return text.starts_with(wanted) && !take_front(text, 1).empty();
}

std::string take_count(std::string_view& text) {
  return std::string(
      take_front(text, text.starts_with('*') ? 1 : text.find_first_not_of(decimal_digits)));
}

void append_checked(std::string& text, std::string_view piece) {
  require_sequence_length(std::ssize(text) + std::ssize(piece));
  text += piece;
}

/// The fields of one call of `format`.
class BraceFormatter {
 public:
  explicit BraceFormatter(const Arguments& given) : given_(given) {}

  std::string filled(std::string_view rest, bool is_in_field) {
    std::string text;
    while (true) {
      append_checked(text, take_front(rest, rest.find_first_of("{}")));
      if (rest.empty()) return text;
      if (rest.starts_with("{{") || rest.starts_with("}}")) {
        text += take_front(rest, 2)[0];
        continue;
      }
      if (!take_if(rest, '{')) throw Error("a '}}' on its own must be doubled in a format");
      std::size_t end = 0;
      for (int depth = 1; end < rest.size(); ++end) {
        depth += rest[end] == '{' ? 1 : rest[end] == '}' ? -1 : 0;
        if (depth == 0) break;
        if (depth > 1 && is_in_field) throw Error("the fields of a format nest only once");
      }
      if (end == rest.size()) throw Error("a '{{' in the format is never closed");
      append_checked(text, field_text(take_front(rest, end)));
      rest.remove_prefix(1);
    }
  }

 private:
  std::string field_text(std::string_view field) {
    Value value = argument(take_front(field, field.find_first_of(".[!:")));
    while (field.starts_with('.') || field.starts_with('[')) {
      if (take_if(field, '.')) {
        value = attribute_of(value, std::string(take_front(field, field.find_first_of(".[!:"))));
        continue;
      }
      const std::string_view key = take_front(field, field.find(']')).substr(1);
      if (!take_if(field, ']')) throw Error("a '[' in the format is never closed");
      const std::optional<Index> position = whole_text_as<Index>(key);
      value = subscript_of(value, position ? integer(*position) : std::string(key));
    }
    if (field.starts_with("!r") || field.starts_with("!s"))
      value = take_front(field, 2) == "!r" ? repr_of(value) : str_of(value);
    if (!field.empty() && !take_if(field, ':'))
      throw Error("expected !r, !s or ':' in a field of the format, but found '{}'", field);
    return format_value(value, filled(field, true));
  }

  Value argument(std::string_view name) {
    if (name.find_first_not_of(decimal_digits) != name.npos) {
      const auto& keywords = given_.other_keywords();
      const auto found = std::ranges::find(keywords, name, &Argument::keyword);
      if (found != keywords.end()) return (*found)->value;
      throw Error("the format needs the argument '{}'", name).as(ExceptionClass::key_error);
    }
    has_numbers_ = has_numbers_ || !name.empty();
    const Index position =
        name.empty() ? next_++ : whole_text_as<Index>(name).value_or(max_sequence_length);
    if (has_numbers_ && next_ > 0) throw Error("a format must number all of its fields, or none");
    if (position < std::ssize(given_.rest())) return given_.rest()[position];
    throw index_error("the format needs at least {}", counted(position + 1, "argument"));
  }

  const Arguments& given_;
  Index next_ = 0;
  bool has_numbers_ = false;
};

}  // namespace

PercentFormat::PercentFormat(std::string_view pattern) {
  while (true) {
    end_ += take_front(pattern, pattern.find('%'));
    if (!take_if(pattern, '%')) return;
    if (take_if(pattern, '%')) {
      end_ += '%';
      continue;
    }
    Field& field = fields_.emplace_back(Field{std::exchange(end_, {})});
    if (take_if(pattern, '(')) {
      field.key = take_front(pattern, pattern.find(')'));
      take_if(pattern, ')');
    }
    field.flags = take_front(pattern, pattern.find_first_not_of("-+ #0"));
    field.width = take_count(pattern);
    if (take_if(pattern, '.')) field.precision = take_count(pattern);
    take_front(pattern, pattern.find_first_not_of("hlL"));
    if (pattern.find_first_of("diuoxXeEfFgGsr") != 0) {
      throw Error("a % in the format is followed by '{}'", first_characters(pattern, 1))
          .hint("the conversions are %s, %r, %d, %x, %o, %f, %e and %g, and %% is a percent sign");
    }
    field.type = take_front(pattern, 1)[0];
  }
}

std::string PercentFormat::Field::text_of(const Value& value) const {
  const auto has = [&](char flag) { return flags.find(flag) != flags.npos; };
  const std::string places = precision ? "." + (precision->empty() ? "0" : *precision) : "";
  if (type == 's' || type == 'r') {
    return format_value(type == 's' ? str_of(value) : repr_of(value),
                        formatted("{}{}{}", has('-') ? '<' : '>', width, places));
  }
  const Number number = to_number(value);
  const std::string sign = formatted("{}{}",
                                     has('+')   ? "+"
                                     : has(' ') ? " "
                                                : "",
                                     has('#') ? "#" : "");
  const std::string padded = has('-') ? "<" + sign + width : sign + (has('0') ? "0" : "") + width;
  if (std::string_view("eEfFgG").find(type) != std::string_view::npos)
    return format_value(Number(to_real(number)), padded + places + type);
  const Int128 whole = integer_value(number);
  const char base = type == 'i' || type == 'u' ? 'd' : type;
  if (!precision) return format_value(integer(whole), padded + base);
  // For an integer, the precision is the least number of digits.
  const Index lead = std::ssize(format_value(integer(whole < 0 ? -1 : 1), sign + base)) - 1;
  const Index digits = whole_text_as<Index>(*precision).value_or(0);
  return format_value(format_value(integer(whole), formatted("{}0{}{}", sign, lead + digits, base)),
                      formatted("{}{}", has('-') ? '<' : '>', width));
}

std::string percent_formatted(std::string_view pattern, const Value& values) {
  const PercentFormat format(pattern);
  std::span<const Value> left = tuple_items(values);
  const auto next = [&] {
    if (left.empty()) throw type_error("the format needs more values than it is given");
    return std::exchange(left, left.subspan(1))[0];
  };
  std::string text;
  for (PercentFormat::Field field : format.fields()) {
    if (field.width == "*") {
      const Index width = to_index(next());
      field.width = integer_text(width < 0 ? -Int128{width} : width);
      field.flags += width < 0 ? "-" : "";
    }
    if (field.precision == "*")
      field.precision = std::to_string(std::max<Index>(to_index(next()), 0));
    append_checked(
        text, field.before + field.text_of(field.key ? subscript_of(values, *field.key) : next()));
  }
  if (!left.empty() && !values.is<GroupPtr>())
    throw type_error("the format leaves {} unused", counted(std::ssize(left), "value"));
  return text + format.end();
}

std::string brace_formatted(std::string_view pattern, const Arguments& given) {
  return BraceFormatter(given).filled(pattern, false);
}

}  // namespace ndc::interpreter
