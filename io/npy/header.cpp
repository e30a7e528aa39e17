#include "io/npy/header.h"

#include <charconv>
#include <optional>

#include "engine/core/error.h"
#include "engine/core/settings.h"

namespace ndc {
namespace {

constexpr Index longest_header = mebibyte;

/// Reads the Python dictionary in a header. Writers differ in key order, quotes and spacing.
class DictionaryReader {
 public:
  explicit DictionaryReader(std::string_view text) : rest_(text) {}

  FileExtent read() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran;
    std::optional<Shape> shape;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = read_string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) throw Error("it holds a structured array, which ndc does not read");
        descr = read_string();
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
    if (!descr || !fortran || !shape) throw Error("its header lacks descr, fortran_order or shape");
    FileExtent extent;
    extent.big_endian = descr->starts_with('>');
    extent.fortran_order = *fortran;
    extent.type = {stored_dtype(*descr), *shape};
    extent.type.validate();
    return extent;
  }

 private:
  static DType stored_dtype(std::string_view descr) {
    const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
    if (const std::optional<DType> dtype = find_dtype(code)) return *dtype;
    if (code.starts_with('O')) throw Error("it holds pickled objects, which ndc never loads");
    const std::string_view holds = code.find_first_of("US") == 0   ? "text"
                                   : code.find_first_of("Mm") == 0 ? "dates or durations"
                                                                   : "elements of a type";
    throw Error("it holds {} ('{}') that ndc does not compute on", holds, descr);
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

  std::string_view read_string() {
    const char* quote = accept("\"") ? "\"" : "'";
    if (*quote == '\'') expect(quote);
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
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

std::string read_bytes(const File& file, Index count) {
  std::string bytes(count, '\0');
  if (file.read_next(std::as_writable_bytes(std::span(bytes))) < count) {
    throw Error("{} is truncated: it ends within its header", file.name());
  }
  return bytes;
}

}  // namespace

FileExtent read_npy_header(const File& file) {
  std::string signature(npy_signature.size(), '\0');
  if (file.read_next(std::as_writable_bytes(std::span(signature))) == 0) {
    throw Error("{} is empty", file.name());
  }
  if (signature != npy_signature) {
    throw Error("{} is not in .npy format, the only one that ndc reads from a pipe", file.name());
  }
  const int version = static_cast<unsigned char>(read_bytes(file, 2)[0]);
  if (version < 1 || version > 3) {
    throw Error("{} has .npy version {}, and ndc reads 1 to 3", file.name(), version);
  }
  const std::string length_bytes = read_bytes(file, version == 1 ? 2 : 4);
  Index length = 0;
  for (auto byte = length_bytes.rbegin(); byte != length_bytes.rend(); ++byte) {
    length = length * 256 + static_cast<unsigned char>(*byte);
  }
  if (length > longest_header) {
    throw Error("{} has a header of {}, past the limit of {}", file.name(), byte_size_text(length),
                byte_size_text(longest_header));
  }
  const std::string dictionary = read_bytes(file, length);
  try {
    FileExtent extent = DictionaryReader(dictionary).read();
    extent.offset = std::ssize(signature) + 2 + std::ssize(length_bytes) + length;
    extent.name = file.name();
    return extent;
  } catch (Error& error) {
    throw error.about("cannot read " + file.name());
  }
}

std::string npy_header(const ArrayType& type) {
  constexpr Index preamble = 10;
  constexpr Index alignment = 64;
  std::string dictionary =
      formatted("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                itemsize(type.dtype) == 1 ? '|' : '<', info_of(type.dtype).code, type.shape);
  const Index length = round_up(preamble + std::ssize(dictionary) + 1, alignment) - preamble;
  dictionary.resize(length - 1, ' ');
  const std::string version_and_length{1, 0, static_cast<char>(length % 256),
                                       static_cast<char>(length / 256)};
  return std::string(npy_signature) + version_and_length + dictionary + "\n";
}

}  // namespace ndc
