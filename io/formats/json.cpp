#include "io/formats/json.h"

#include <cmath>

#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"
#include "io/codecs/bit_format.h"
#include "io/codecs/recode.h"
#include "io/conventions/convention.h"

namespace ndc::io {
namespace {

/// JSON lacks these, so in a parsed document each is a string that begins with a zero byte.
constexpr std::array<std::pair<std::string_view, double>, 3> special_floats{
    {{"NaN", NAN}, {"Infinity", INFINITY}, {"-Infinity", -INFINITY}}};

constexpr std::string_view json_mark = "JSON";

constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

std::string marked(std::string_view special) { return '\0' + std::string(special); }

Json float_as_json(double number) {
  return std::isfinite(number) ? Json(number)
                               : Json(marked(special_floats[std::isnan(number) ? 0
                                                            : number > 0       ? 1
                                                                               : 2]
                                                 .first));
}

/// False unless the value is lists of that shape, whose items it collects.
bool collect(const Json& value, std::span<const Index> shape, std::vector<const Json*>& items) {
  if (shape.empty()) {
    items.push_back(&value);
    return value.is_primitive() && !value.is_null();
  }
  return value.is_array() && std::ssize(value) == shape[0] &&
         std::all_of(value.begin(), value.end(),
                     [&](const Json& item) { return collect(item, shape.subspan(1), items); });
}

template <class T, class Convert>
SourcePtr array_of(DType dtype, const Shape& shape, const std::vector<const Json*>& items,
                   Convert convert) {
  const auto array = StoredArray::in_memory({dtype, shape});
  std::ranges::transform(items, reinterpret_cast<T*>(array->data()), convert);
  return array;
}

Member attribute_from_json(const Json& value, const std::string& name) {
  Shape shape;
  for (const Json* list = &value; list->is_array(); list = &list->front()) {
    shape.push_back(std::ssize(*list));
    if (list->empty()) break;
  }
  std::vector<const Json*> items;
  const auto are_all = [&](const auto& test) {
    return std::ranges::all_of(items, [&](const Json* item) { return test(*item); });
  };
  if (shape.size() <= max_dimensions && collect(value, shape, items)) {
    if (!items.empty() && are_all(std::mem_fn(&Json::is_boolean)))
      return array_of<bool>(DType::boolean, shape, items,
                            [](const Json* item) { return item->get<bool>(); });
    const auto bits = [](const Json* item) { return item->get<std::int64_t>(); };
    if (are_all([](const Json& item) {
          return item.is_number_integer() &&
                 (!item.is_number_unsigned() || item.get<std::int64_t>() >= 0);
        }))
      return array_of<std::int64_t>(DType::int64, shape, items, bits);
    if (are_all(std::mem_fn(&Json::is_number_unsigned)))
      return array_of<std::int64_t>(DType::uint64, shape, items, bits);
    if (are_all([](const Json& item) { return float_in(item).has_value(); }))
      return array_of<double>(DType::float64, shape, items,
                              [](const Json* item) { return *float_in(*item); });
    if (are_all([](const Json& item) { return item.is_string() && !float_in(item); })) {
      Strings strings;
      for (const Json* item : items) strings.push_back(item->get<std::string>());
      return text_in_memory(name, shape, std::move(strings));
    }
  }
  return with_metadata(text_in_memory(name, {}, {document_text(value)}),
                       [] { return Metadata{.stored_as = std::string(json_mark)}; });
}

Json nested(std::span<const Index> shape, std::vector<Json>::iterator& next) {
  if (shape.empty()) return std::move(*next++);
  Json list = Json::array();
  for (Index item = 0; item < shape[0]; ++item) list.push_back(nested(shape.subspan(1), next));
  return list;
}

Json parse_value(std::string_view text, const std::string& name) {
  constexpr int deepest = 100;
  std::string valid;
  int depth = 0;
  for (bool is_quoted = false; !text.empty(); text.remove_prefix(1)) {
    const auto* special = std::ranges::find_if(special_floats, [&](const auto& known) {
      return !is_quoted && text.starts_with(known.first);
    });
    if (special != special_floats.end()) {
      valid += formatted("\"\\u0000{}\"", special->first);
      text.remove_prefix(special->first.size() - 1);
      continue;
    }
    valid += text[0];
    if (is_quoted && text[0] == '\\' && text.size() > 1) {
      text.remove_prefix(1);
      valid += text[0];
    } else if (text[0] == '"') {
      is_quoted = !is_quoted;
    } else if (!is_quoted) {
      depth += text[0] == '[' || text[0] == '{' ? 1 : text[0] == ']' || text[0] == '}' ? -1 : 0;
      if (depth > deepest)
        throw Error("{} nests more than {} deep, which is the limit", name, deepest);
    }
  }
  Json value = Json::parse(valid, nullptr, false);
  if (value.is_discarded()) throw Error("{} is damaged: it is not valid JSON", name);
  return value;
}

Json attribute_as_json(const std::string& name, const Member& value) {
  const Shape shape = shape_of(value);
  const Index size = element_count(shape);
  std::vector<Json> items;
  SourcePtr numbers = numbers_in(value);
  if (const SourcePtr text = text_in(value)) {
    if (text->metadata().stored_as == json_mark) return parse_value(lone_string(value), name);
    for (const std::string& string : read_strings(*text, 0, size)) {
      if (!is_utf8(string)) throw Error("the attribute '{}' is not UTF-8, as JSON needs", name);
      items.emplace_back(string);
    }
  } else if (numbers && numbers->type().dtype == DType::boolean) {
    std::vector<std::byte> flags(size);
    read_run(*numbers, 0, size, flags.data());
    for (const std::byte flag : flags) items.emplace_back(flag != std::byte{0});
  } else {
    if (numbers && computed_as(numbers->type().dtype) != numbers->type().dtype)
      numbers = decoded_floats(numbers);
    if (!numbers || !is_ordinary_real(numbers->type().dtype))
      throw Error("JSON has no attribute of {}, such as '{}'", kind_name(value), name);
    for (const long double number : read_exactly(*numbers, 0, size)) {
      items.push_back(is_inexact(numbers->type().dtype) ? float_as_json(static_cast<double>(number))
                      : number < 0                      ? Json(static_cast<std::int64_t>(number))
                                                        : Json(static_cast<std::uint64_t>(number)));
    }
  }
  auto next = items.begin();
  // netCDF-4 keeps a single value as a list of one.
  const bool is_single = shape == Shape{1} && metadata_of(value).stored_as != "a list";
  return nested(is_single ? Shape() : shape, next);
}

}  // namespace

Json parse_document(std::string_view text, const std::string& name) {
  Json document = parse_value(text, name);
  if (!document.is_object()) throw Error("{} is damaged: it is no JSON object", name);
  return document;
}

std::string document_text(const Json& document) {
  const std::string text = document.dump(-1, ' ', true, Json::error_handler_t::replace);
  std::string plain;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t mark = std::min(rest.find("\"\\u0000"), rest.size());
    plain += rest.substr(0, mark);
    rest.remove_prefix(mark);
    if (rest.empty()) break;
    const std::string_view word = rest.substr(7, rest.find('"', 7) - 7);
    const bool is_special = !plain.ends_with('\\') && is_among(word, "NaN Infinity -Infinity");
    plain += is_special ? word : rest.substr(0, 1);
    rest.remove_prefix(is_special ? word.size() + 8 : 1);
  }
  return plain;
}

std::optional<double> float_in(const Json& value) {
  if (value.is_number()) return value.get<double>();
  for (const auto& [name, number] : special_floats) {
    if (value.is_string() && value == marked(name)) return number;
  }
  return std::nullopt;
}

const Json& field(const Json& object, std::string_view name) {
  static const Json null;
  const auto found = object.find(name);
  return found != object.end() ? *found : null;
}

GroupPtr attributes_from_json(const Json& attributes, const std::string& owner) {
  std::vector<std::pair<std::string, Member>> values;
  for (const auto& [name, value] : attributes.items()) {
    Member member = attribute_from_json(value, name);
    if (value.is_array() && metadata_of(member).stored_as.empty())
      member = with_metadata(member, [] { return Metadata{.stored_as = "a list"}; });
    values.emplace_back(name, std::move(member));
  }
  return attribute_group(owner, std::move(values));
}

Json attributes_as_json(const Metadata& metadata) {
  Json attributes = Json::object();
  for_each_attribute(metadata, [&](const std::string& name, const Member& value) {
    Json converted = attribute_as_json(name, value);
    attributes[name] = std::move(converted);
  });
  return attributes;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes;
  unsigned bits = 0;
  int count = 0;
  for (const char letter : trimmed_end(text, "=")) {
    const std::size_t digit = base64_digits.find(letter);
    if (digit == text.npos) return std::nullopt;
    bits = bits << 6 | digit;
    if ((count += 6) >= 8) bytes += static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

std::string as_base64(std::string_view bytes) {
  std::string text;
  unsigned bits = 0;
  int count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<std::uint8_t>(byte);
    for (count += 8; count >= 6;) text += base64_digits[bits >> (count -= 6) & 63];
  }
  if (count > 0) text += base64_digits[bits << (6 - count) & 63];
  return text.append(-text.size() & 3, '=');
}

}  // namespace ndc::io
