#include "io/conventions/matlab.h"

#include "engine/storage/groups/encoding.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"
#include "io/codecs/recode.h"
#include "io/conventions/booleans.h"

namespace ndc::io {
namespace {

Member with_reversed_axes(const Member& member) {
  const Axes axes = fortran_order(static_cast<int>(shape_of(member).size()));
  if (const SourcePtr array = numbers_in(member)) return with_axes(array, axes);
  // Complex integers, whose parts are the columns of a table.
  const GroupPtr table = table_in(member);
  if (!table) return member;
  Listing listing = listing_of(table);
  listing.rows = permuted(*listing.rows, axes);
  for (auto& column : listing.members)
    column.second = [open = column.second] { return with_reversed_axes(open()); };
  return listed_group(std::move(listing));
}

/// An empty array is stored as its lengths.
SourcePtr empty_array(const Source& lengths, DType dtype) {
  ArrayType type{dtype, Shape(checked_ndim(lengths.type().size()))};
  if (itemsize(lengths.type().dtype) == sizeof(Index))
    read_run(lengths, 0, type.ndim(), reinterpret_cast<std::byte*>(type.shape.data()));
  type.validate();
  if (type.size() > 0)
    throw Error("{} is damaged: it is marked as empty, and is not", lengths.describe());
  const auto array = std::make_shared<StoredArray>(type, lengths.describe());
  array->allocate();
  return array;
}

Member as_matlab_shows_it(const AttributeReader& attributes, const Member& stored,
                          const std::string& matlab_class) {
  const std::optional<DType> dtype = matlab_class == "logical"           ? DType::boolean
                                     : matlab_class == "char"            ? DType::uint16
                                     : matlab_class == "canonical empty" ? DType::float64
                                                                         : find_dtype(matlab_class);
  if (!dtype) {
    throw Error("{} is a MATLAB {}, which ndc does not read", attributes.address, matlab_class)
        .hint("save plain arrays from MATLAB");
  }
  const SourcePtr numbers = numbers_in(stored);
  if (!numbers) return with_reversed_axes(stored);
  const bool is_empty = attributes.has("MATLAB_empty");
  SourcePtr array =
      is_empty ? empty_array(*numbers, *dtype) : std::get<SourcePtr>(with_reversed_axes(stored));
  const ArrayType& type = array->type();
  if (matlab_class == "char" && type.dtype == DType::uint16 && type.ndim() >= 2)
    return char_rows_as_text(array);
  return dtype == DType::boolean && type.dtype == DType::uint8 ? as_logical(array) : array;
}

}  // namespace

SourcePtr char_rows_as_text(const SourcePtr& units) {
  const Shape& shape = units->type().shape;
  if (units->type().size() == 0) return text_in_memory(units->describe(), {}, {""});
  const SourcePtr rows = with_axes(units, [&] {
    Axes axes = other_axes({1}, units->type().ndim());
    axes.push_back(1);
    return axes;
  }());
  Shape strings = without_last(rows->type().shape);
  if (strings == Shape{1}) strings.clear();
  return text_source(
      units->describe(), strings, [rows, length = shape[1]](Index first, Index count) {
        const Index unit_bytes = itemsize(rows->type().dtype);
        Recoder recoder(unit_bytes == 2 ? "UTF-16LE" : "UTF-32LE", "UTF-8");
        std::string bytes(unit_bytes * length, '\0');
        Strings found;
        for (Index row = first; row < first + count; ++row) {
          read_run(*rows, row * length, length, reinterpret_cast<std::byte*>(bytes.data()));
          const std::optional<std::string> text = recoder.convert(bytes);
          if (!text) throw Error("{} holds text that is not valid Unicode", rows->describe());
          found.push_back(*text);
        }
        return found;
      });
}

std::optional<Decoded> decode_matlab(const AttributeReader& attributes, const Member& stored) {
  const std::string matlab_class = attributes.text("MATLAB_class");
  if (matlab_class.empty()) return std::nullopt;
  return Decoded{
      as_matlab_shows_it(attributes, stored, matlab_class), [matlab_class](Metadata& metadata) {
        metadata.stored_as = "a MATLAB " + matlab_class;
        std::reverse(metadata.chunks.begin(), metadata.chunks.end());
        metadata.encoding = shared(Encoding{.compression = encoding_in(metadata).compression});
        std::vector<std::string>& spent = metadata.spent_attributes;
        spent.insert(spent.end(), {"MATLAB_class", "MATLAB_empty", "MATLAB_int_decode", "H5PATH"});
      }};
}

}  // namespace ndc::io
