#include "io/formats/npy/dictionary.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "engine/base/error.h"
#include "io/codecs/recode.h"

namespace ndc::io {
namespace {

using Kind = Element::Kind;

constexpr int deepest_record = 200;

Element simple_element(const std::string& descr) {
  const std::string_view code =
      std::string_view(descr).substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  const bool big_endian = descr.starts_with('>');
  if (const std::optional<DType> dtype = find_dtype(code); dtype && !is_text(*dtype))
    return Element::number(*dtype, big_endian);
  if (code.starts_with('O')) {
    throw Error("it holds pickled objects, which ndc never loads")
        .hint("loading a pickle can run any code; save plain arrays instead, as with numpy.savez");
  }
  std::uint32_t length = 0;
  if (code.empty() ||
      std::from_chars(code.data() + 1, code.data() + code.size(), length).ec != std::errc())
    throw Error("it holds elements of the unknown type '{}'", descr);
  if (code[0] == 'S' || code[0] == 'a') return {.kind = Kind::bytes, .size = length};
  if (code[0] == 'U')
    return {.kind = Kind::utf32, .size = 4 * Index{length}, .big_endian = big_endian};
  const char* holds = code[0] == 'M' || code[0] == 'm' ? "times in an unknown unit"
                      : code[0] == 'V'                 ? "opaque elements"
                                                       : "long doubles";
  return {.kind = Kind::unreadable,
          .size = length,
          .description = formatted("{} ('{}')", holds, descr)};
}

/// Reads the Python dictionary in a header. Writers differ in key order, quotes and spacing.
class DictionaryReader {
 public:
  explicit DictionaryReader(std::string_view text) : rest_(text) {}

  NpyHeader read() {
    std::optional<Element> element;
    std::optional<bool> fortran;
    std::optional<Shape> shape;
    expect("{");
    while (!accept("}")) {
      const std::string key = read_string();
      expect(":");
      if (key == "descr") {
        element = read_element(0);
      } else if (key == "fortran_order") {
        fortran = accept("True");
        if (!*fortran) expect("False");
      } else if (key == "shape") {
        shape = read_shape();
      } else {
        throw Error("its header has the unknown key '{}'", key);
      }
      accept(",");
    }
    if (!element || !fortran || !shape)
      throw Error("its header lacks descr, fortran_order or shape");
    element->stored_type(*shape);  // Throws for a size that cannot be.
    return {*element, *shape, *fortran};
  }

 private:
  Element read_element(int depth) {
    if (!accept("[")) return simple_element(read_string());
    if (depth > deepest_record)
      throw Error("its records nest more than {} deep, which is the limit", deepest_record);
    Element record{.kind = Kind::record};
    while (!accept("]")) {
      Element field = read_field(depth);
      field.offset = record.size;
      if (__builtin_add_overflow(record.size, field.total_size(), &record.size))
        throw Error("its header is damaged: a record is too large");
      // Padding has no name.
      if (!field.name.empty() || field.kind != Kind::unreadable)
        record.fields.push_back(std::move(field));
      accept(",");
    }
    return record;
  }

  Element read_field(int depth) {
    expect("(");
    const bool has_title = accept("(");
    if (has_title) {
      read_string();
      expect(",");
    }
    std::string name = read_string();
    if (has_title) expect(")");
    expect(",");
    Element field = read_element(depth + 1);
    field.name = std::move(name);
    accept(",");
    if (accept(")")) return field;
    field.shape = read_shape();
    accept(",");
    expect(")");
    return field;
  }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) throw Error("its header is damaged: expected {}", token);
  }

  std::string read_string() {
    accept("u");  // Python 2's Unicode strings.
    const char* quote = accept("\"") ? "\"" : "'";
    if (*quote == '\'') expect(quote);
    std::string text;
    while (!rest_.empty() && rest_.front() != *quote) {
      const bool is_escape = rest_.size() > 1 && rest_.front() == '\\';
      text += is_escape ? read_escape() : std::string(take(1));
    }
    expect(quote);
    return text;
  }

  std::string read_escape() {
    const char letter = take(2)[1];
    if (const auto known = std::string_view("nrt").find(letter); known != std::string_view::npos)
      return {"\n\r\t"[known]};
    const std::size_t width = std::string_view("xuU").find(letter);
    if (width == std::string_view::npos) return {letter};
    const std::string_view digits = take(std::size_t{2} << width);
    std::uint32_t point = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), point, 16);
    return Recoder("WCHAR_T", "UTF-8")
        .convert({reinterpret_cast<const char*>(&point), sizeof point})
        .value_or("?");
  }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  Shape read_shape() {
    Shape shape;
    expect("(");
    while (!accept(")")) {
      const auto [end, failure] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), shape.emplace_back());
      if (failure != std::errc()) throw Error("its header is damaged: the shape is not valid");
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2's long integers.
      if (accept(")")) break;
      expect(",");
    }
    return shape;
  }

  std::string_view rest_;
};

std::string python_string(const std::string& text) {
  if (!is_ascii(text) && !is_utf8(text))
    throw Error("the name '{}' is not UTF-8, as .npy needs", text);
  std::string literal = "'";
  for (const char byte : text) {
    const bool is_plain = static_cast<unsigned char>(byte) >= ' ' && byte != '\'' && byte != '\\';
    literal += is_plain ? std::string{byte} : formatted("\\x{:02x}", static_cast<int>(byte));
  }
  return literal + "'";
}

std::string descr_of(const Element& element) {
  if (element.kind == Kind::bytes) return formatted("'|S{}'", element.size);
  if (element.kind == Kind::utf32) return formatted("'<U{}'", element.size / 4);
  // Only the scratch file of a StagedEdit holds these.
  if (element.kind == Kind::number && is_ml_float(element.dtype))
    return formatted("'{}'", element.dtype);
  if (element.kind == Kind::number)
    return formatted("'{}{}'", element.size == 1 ? '|' : '<', code_of(element.dtype));
  std::vector<std::string> fields;
  fields.reserve(element.fields.size());
  for (const Element& field : element.fields) {
    fields.push_back(formatted(field.shape.empty() ? "({}, {})" : "({}, {}, {})",
                               python_string(field.name), descr_of(field), field.shape));
  }
  return "[" + joined(fields) + "]";
}

}  // namespace

Element npy_element(const std::string& descr) { return simple_element(descr); }

NpyHeader read_npy_dictionary(std::string_view text) { return DictionaryReader(text).read(); }

std::string npy_dictionary(const Element& element, const Shape& shape) {
  return formatted("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", descr_of(element),
                   shape);
}

}  // namespace ndc::io
