#include "io/npy/header.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "engine/core/error.h"
#include "engine/core/runs.h"
#include "engine/core/settings.h"
#include "io/recode.h"

namespace ndc {
namespace {

using Kind = Element::Kind;

constexpr Index longest_header = mebibyte;
constexpr int deepest_record = 200;

Element simple_element(const std::string& descr) {
  const std::string_view code =
      std::string_view(descr).substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  const bool big_endian = descr.starts_with('>');
  if (const std::optional<DType> dtype = find_dtype(code))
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
  const char* holds = code[0] == 'M'   ? "dates"
                      : code[0] == 'm' ? "durations"
                      : code[0] == 'V' ? "opaque elements"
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

bool is_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](unsigned char byte) { return byte < 0x80; });
}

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
  if (element.kind == Kind::number)
    return formatted("'{}{}'", element.size == 1 ? '|' : '<', info_of(element.dtype).code);
  std::vector<std::string> fields;
  for (const Element& field : element.fields) {
    fields.push_back(formatted(field.shape.empty() ? "({}, {})" : "({}, {}, {})",
                               python_string(field.name), descr_of(field), field.shape));
  }
  return "[" + joined(fields) + "]";
}

}  // namespace

NpyHeader NpyHeader::read(const std::function<std::string(Index)>& next,
                          const std::string& address) {
  const auto read_bytes = [&](Index count) {
    std::string bytes = next(count);
    if (std::ssize(bytes) < count)
      throw Error("{} is truncated: it ends within its header", address);
    return bytes;
  };
  const int version = static_cast<unsigned char>(read_bytes(2)[0]);
  if (version < 1 || version > 3) {
    throw Error("{} has .npy version {}, and ndc reads 1 to 3", address, version);
  }
  const std::string length_bytes = read_bytes(version == 1 ? 2 : 4);
  Index length = 0;
  for (auto byte = length_bytes.rbegin(); byte != length_bytes.rend(); ++byte) {
    length = length * 256 + static_cast<unsigned char>(*byte);
  }
  if (length > longest_header) {
    throw Error("{} has a header of {}, past the limit of {}", address, byte_size_text(length),
                byte_size_text(longest_header));
  }
  std::string dictionary = read_bytes(length);
  if (version < 3 && !is_ascii(dictionary))
    dictionary = Recoder("LATIN1", "UTF-8").convert(dictionary).value();
  try {
    NpyHeader header = DictionaryReader(dictionary).read();
    header.size = std::ssize(npy_signature) + 2 + std::ssize(length_bytes) + length;
    return header;
  } catch (Error& error) {
    throw error.about("cannot read " + address);
  }
}

FileExtent NpyHeader::extent(const FilePtr& file, Index offset, const std::string& address) const {
  if (element.is_plain()) {
    return {file,    offset + size,      {element.dtype, shape},
            address, element.big_endian, fortran_order};
  }
  // In Fortran order too, the bytes of each element lie together.
  const Shape stored = fortran_order ? Shape(shape.rbegin(), shape.rend()) : shape;
  return {file, offset + size, element.stored_type(stored), address};
}

Member NpyHeader::open(const SourcePtr& stored) const {
  if (element.is_plain() || !fortran_order)
    return open_elements(element, stored, stored->describe());
  Axes axes = ndc::fortran_order(static_cast<int>(shape.size()));
  axes.push_back(static_cast<int>(axes.size()));
  return open_elements(element, with_axes(stored, axes), stored->describe());
}

std::string npy_header(const Element& element, const Shape& shape) {
  constexpr Index alignment = 64;
  constexpr Index longest_in_version_1 = 65535 - alignment;
  std::string dictionary =
      formatted("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", descr_of(element), shape);
  if (std::ssize(dictionary) + alignment > longest_header) {
    throw Error("these columns need a .npy header past the limit of {}",
                byte_size_text(longest_header));
  }
  const char version = !is_ascii(dictionary)                           ? 3
                       : std::ssize(dictionary) > longest_in_version_1 ? 2
                                                                       : 1;
  std::string header = std::string(npy_signature) + version + '\0';
  const Index length_bytes = version == 1 ? 2 : 4;
  const Index preamble = std::ssize(header) + length_bytes;
  const Index length = round_up(preamble + std::ssize(dictionary) + 1, alignment) - preamble;
  dictionary.resize(length - 1, ' ');
  return header.append(reinterpret_cast<const char*>(&length), length_bytes) + dictionary + "\n";
}

}  // namespace ndc
