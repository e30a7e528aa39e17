#include "io/formats/fits/hdu_reader.h"

#include <charconv>
#include <cmath>

#include "engine/storage/file_array.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "io/codecs/codec.h"
#include "io/codecs/element.h"
#include "io/conventions/cf_packing.h"

namespace ndc::io::fits {
namespace {

/// Elements of `dtype`, each made of one of the source's.
SourcePtr converted(const SourcePtr& source, DType dtype,
                    const std::function<void(const std::byte*, Index, std::byte*)>& convert) {
  ReadCost cost = source->cost();
  cost.per_element += itemsize(source->type().dtype);
  return function_source({dtype, source->type().shape}, source->layout(), cost, source->describe(),
                         [=](const Region& region, std::byte* out) {
                           const Index count = element_count(shape_of(region));
                           ScratchFrame frame;
                           std::byte* const stored =
                               itemsize(dtype) == itemsize(source->type().dtype)
                                   ? out
                                   : frame.take(count * itemsize(source->type().dtype));
                           source->read(region, stored);
                           convert(stored, count, out);
                         });
}

/// Null unless the zero and the scale only change the sign of integers.
SourcePtr with_sign_changed(const SourcePtr& stored, long double zero, long double scale) {
  const DType dtype = stored->type().dtype;
  if (!is_integer(dtype) || scale != 1 || zero != sign_offset(with_other_sign(dtype)))
    return nullptr;
  return converted(stored, with_other_sign(dtype),
                   [dtype](const std::byte* /*stored*/, Index count, std::byte* out) {
                     flip_signs(out, count, dtype);
                   });
}

CfPacking packing_of(DType stored, DType dtype, long double zero, long double scale) {
  return {.stored = stored, .scale = {{dtype, scale}}, .offset = {{dtype, zero}}};
}

SourcePtr scaled_image(const SourcePtr& stored, const Hdu& hdu, Metadata& metadata) {
  const DType dtype = stored->type().dtype;
  const long double zero = hdu.number_at("BZERO").value_or(0);
  const long double scale = hdu.number_at("BSCALE").value_or(1);
  std::optional<long double> blank = hdu.number_at("BLANK");
  if (!blank && hdu.kind == Hdu::Kind::compressed_image) blank = hdu.number_at("ZBLANK");
  if (!is_integer(dtype)) blank.reset();
  const SourcePtr other_sign = with_sign_changed(stored, zero, scale);
  if (other_sign || (zero == 0 && scale == 1 && !blank)) {
    metadata.spent_attributes.insert(metadata.spent_attributes.end(), {"BZERO", "BSCALE"});
    return other_sign ? other_sign : stored;
  }
  CfPacking packing = packing_of(dtype,
                                 is_inexact(dtype)      ? dtype
                                 : itemsize(dtype) <= 2 ? DType::float32
                                                        : DType::float64,
                                 zero, scale);
  if (blank) packing.fills = {*blank};
  if (blank && !hdu.number_at("BLANK"))
    metadata = with_attribute(metadata, "BLANK", find_attribute(metadata, "ZBLANK"));
  Encoding encoding = encoding_in(metadata);
  encoding.stored = stored;
  encoding.elements = std::make_shared<ElementEncoding>(
      ElementEncoding{.kind = ElementEncoding::Kind::fits,
                      .dtype = dtype,
                      .stored_type = name_of(dtype),
                      .attributes = {"BZERO", "BSCALE", "BLANK"},
                      .encode = [packing, address = stored->describe()](
                                    const std::byte* values, Index count,
                                    std::byte* out) { packing.pack(values, count, out, address); },
                      .rounds = true});
  metadata.encoding = shared(std::move(encoding));
  metadata.stored_as =
      name_of(dtype) + (zero == 0 && scale == 1 ? ", with a fill value" : ", packed");
  return packing.unpacked(stored);
}

SourcePtr open_image(const FilePtr& file, const Hdu& hdu, const std::string& address,
                     Metadata& metadata) {
  const std::string prefix = hdu.kind == Hdu::Kind::compressed_image ? "Z" : "";
  const long double bits = hdu.number_at(prefix + "BITPIX").value_or(0);
  const DTypeKind kind = bits < 0    ? DTypeKind::real
                         : bits == 8 ? DTypeKind::unsigned_integer
                                     : DTypeKind::signed_integer;
  const std::optional<DType> dtype = std::abs(bits) <= 64 && bits != -16
                                         ? find_dtype(kind, static_cast<Index>(std::abs(bits)) / 8)
                                         : std::nullopt;
  if (!dtype) throw Error("{} is damaged: it has no valid BITPIX", address);
  if (find_attribute(hdu.header, "GROUPS") && hdu.count("NAXIS1", 1) == 0)
    throw Error("{} holds random groups, which ndc does not read", address);
  ArrayType type{*dtype, {}};
  for (int axis = checked_ndim(hdu.count(prefix + "NAXIS")); axis > 0; --axis)
    type.shape.push_back(hdu.count(formatted("{}NAXIS{}", prefix, axis)));
  type.validate();
  if (prefix.empty())
    return std::make_shared<FileSource>(FileExtent{file, hdu.data_start, type, address, true});
  if (hdu.end - block_bytes >= file->size())
    throw Error("{} is truncated: the file ends at byte {}", address, file->size());
  metadata.filters = {lower_case(hdu.text("ZCMPTYPE"))};
  Encoding encoding = encoding_in(metadata);
  encoding.compression = parse_compression("gzip");
  metadata.encoding = shared(std::move(encoding));
  return open_tiles(file, hdu, type, address);
}

/// A column's TFORM: how many of what.
struct ColumnFormat {
  Index repeat = 1;
  char letter = '\0';
  Index width = 0;  ///< In an ASCII table.

  explicit ColumnFormat(const std::string& given) {
    const std::string text = upper_case(trimmed(given, " "));
    std::uint32_t number = 1;
    const char* const rest = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
    repeat = number;
    letter = *rest;
    if (letter != '\0' &&
        std::from_chars(rest + 1, text.data() + text.size(), number).ec == std::errc())
      width = number;
  }
};

/// "(3,4)" is shape (4, 3). Nothing unless it has no more than `most` elements.
std::optional<Shape> shape_in_tdim(const std::string& text, Index most) {
  Shape shape;
  Index count = 1;
  for (const std::string_view length : split_text(trimmed(text, "() "), ",")) {
    shape.insert(shape.begin(), whole_text_as<int>(trimmed(length, " ")).value_or(-1));
    if (shape[0] < 0 || (count *= shape[0]) > most) return std::nullopt;
  }
  return shape.empty() ? std::nullopt : std::optional(shape);
}

/// Gives how a column lies in a row, and moves `offset` past it.
Element binary_column(const ColumnFormat& format, const std::string& tdim, Index& offset) {
  constexpr std::string_view letters = "LBIJKEDCMXAPQ";
  constexpr std::array dtypes{DType::uint8,      DType::uint8,   DType::int16,   DType::int32,
                              DType::int64,      DType::float32, DType::float64, DType::complex64,
                              DType::complex128, DType::uint8,   DType::uint8,   DType::int64,
                              DType::complex128};
  if (letters.find(format.letter) == letters.npos) throw Error("a column has an unknown TFORM");
  Element element = Element::number(dtypes[letters.find(format.letter)], true);
  const Index count = format.letter == 'X' ? ceil_div(format.repeat, 8) : format.repeat;
  element.offset = std::exchange(offset, offset + count * element.size);
  if (format.letter == 'X') {
    element.shape = {count};
    return element;
  }
  element.shape = shape_in_tdim(tdim, count)
                      .value_or(count == 1 && format.letter != 'A' ? Shape() : Shape{count});
  if (format.letter == 'A') {
    element.kind = Element::Kind::bytes;
    element.size = element.shape.back();
    element.padding = Element::Padding::terminator;
    element.shape.pop_back();
  }
  if (format.letter == 'P' || format.letter == 'Q') {
    element.kind = Element::Kind::unreadable;
    element.description = "lists of varying length";
  }
  return element;
}

SourcePtr unpacked_flags(const SourcePtr& bytes, Index count) {
  const ArrayType type{DType::boolean, {bytes->type().shape[0], count}};
  return function_source(type, Layout::dense(type, c_order(2)), bytes->cost(), bytes->describe(),
                         [bytes](const Region& region, std::byte* out) {
                           const Index width = bytes->type().shape[1];
                           ScratchFrame frame;
                           std::byte* const rows = frame.take(region[0].count * width);
                           read_in_c_order(*bytes, {region[0], {0, width}}, rows);
                           for (Index row = 0; row < region[0].count; ++row) {
                             for (Index bit = region[1].start; bit <= region[1].last();
                                  bit += region[1].step)
                               *out++ = rows[row * width + bit / 8] >> (7 - bit % 8) & std::byte{1};
                           }
                         });
}

/// As in astropy's tables, an empty string is a gap.
SourcePtr without_trailing_spaces(const SourcePtr& text) {
  return cell_text_source(text->describe(), text->type().shape, [text](Index first, Index count) {
    Strings strings = read_strings(*text, first, count);
    for (std::string& string : strings) string.resize(trimmed_end(string, " ").size());
    return strings;
  });
}

/// The numbers in a column of an ASCII table. As in astropy, one that is missing is NaN, or 0 among
/// integers.
SourcePtr parsed_column(const SourcePtr& text, bool is_whole, const std::string& missing) {
  const ArrayType type{is_whole ? DType::int64 : DType::float64, text->type().shape};
  return function_source(
      type, text->layout(), text->cost(), text->describe(),
      [=](const Region& region, std::byte* out) {
        const Strings cells =
            read_strings(*text, region[0].start, region[0].last() - region[0].start + 1);
        for (Index row = 0; row < region[0].count; ++row) {
          std::string cell(trimmed(cells[row * region[0].step], " +"));
          if (cell.empty() || cell == trimmed(missing, " ")) cell = is_whole ? "0" : "nan";
          std::ranges::replace(cell, 'D', 'E');
          const char* const end = cell.data() + cell.size();
          const auto [rest, failure] =
              is_whole
                  ? std::from_chars(cell.data(), end, reinterpret_cast<std::int64_t*>(out)[row])
                  : std::from_chars(cell.data(), end, reinterpret_cast<double*>(out)[row]);
          if (failure != std::errc() || rest != end)
            throw Error("{} holds '{}', which is no number", text->describe(), cell);
        }
      });
}

SourcePtr column_values(SourcePtr values, const Hdu& hdu, const ColumnFormat& format, Index number,
                        bool raw) {
  if (hdu.kind == Hdu::Kind::ascii_table && format.letter != 'A')
    values = parsed_column(values, format.letter == 'I', hdu.text(formatted("TNULL{}", number)));
  if (format.letter == 'A') return without_trailing_spaces(values);
  if (raw) return values;
  if (format.letter == 'X') return unpacked_flags(values, format.repeat);
  if (format.letter == 'L') {
    return converted(values, DType::boolean,
                     [](const std::byte* letters, Index count, std::byte* out) {
                       std::transform(letters, letters + count, out, [](std::byte letter) {
                         return letter == std::byte{'T'} ? std::byte{1} : std::byte{0};
                       });
                     });
  }
  const long double zero = hdu.number_at(formatted("TZERO{}", number)).value_or(0);
  const long double scale = hdu.number_at(formatted("TSCAL{}", number)).value_or(1);
  const DType dtype = values->type().dtype;
  if (const auto null = hdu.number_at(formatted("TNULL{}", number));
      null && is_integer(dtype) && !number_bytes(*null, dtype).empty())
    values = warning_of_fill(values, *null, "is its TNULL");
  if (zero == 0 && scale == 1) return values;
  if (is_complex(values->type().dtype))
    throw Error("{} holds scaled complex numbers, which ndc does not read", values->describe());
  const SourcePtr other_sign = with_sign_changed(values, zero, scale);
  return other_sign
             ? other_sign
             : packing_of(values->type().dtype, DType::float64, zero, scale).unpacked(values);
}

GroupPtr open_table(const FilePtr& file, const Hdu& hdu, const std::string& address, bool raw) {
  if (find_attribute(hdu.header, "ZTABLE"))
    throw Error("{} is a compressed table, which ndc does not read", address)
        .hint("unpack it with funpack");
  const ArrayType type{DType::uint8, {hdu.count("NAXIS2"), hdu.count("NAXIS1")}};
  type.validate();
  const SourcePtr rows =
      std::make_shared<FileSource>(FileExtent{file, hdu.data_start, type, address});
  Listing table{address, {}, Shape{type.shape[0]}};
  Index offset = 0;
  for (Index number = 1; number <= hdu.count("TFIELDS"); ++number) {
    const auto keyword = [&](const char* stem) { return formatted("{}{}", stem, number); };
    const ColumnFormat format(hdu.text(keyword("TFORM")));
    Element column = hdu.kind == Hdu::Kind::binary_table
                         ? binary_column(format, hdu.text(keyword("TDIM")), offset)
                         : Element{.kind = Element::Kind::bytes,
                                   .size = format.width,
                                   .offset = hdu.count(keyword("TBCOL")) - 1};
    if (column.offset < 0 || column.offset + column.total_size() > type.shape[1])
      throw Error("{} is damaged: its columns do not fit its rows", address);
    column.name = hdu.text(keyword("TTYPE"));
    if (column.name.empty()) column.name = keyword("col");
    Metadata metadata{.attributes = attribute_group(address, {})};
    for (const auto& [stem, name] :
         {std::pair("TUNIT", "units"), {"TNULL", "TNULL"}, {"TDISP", "TDISP"}}) {
      if (const std::optional<Member> value = find_attribute(hdu.header, keyword(stem)))
        metadata = with_attribute(metadata, name, value);
    }
    table.members.emplace_back(column.name, [=] {
      const Element record{
          .kind = Element::Kind::record, .size = type.shape[1], .fields = {column}};
      const Member stored =
          table_in(open_elements(record, rows, address))->find(column.name).value();
      return with_metadata(column_values(std::get<SourcePtr>(stored), hdu, format, number, raw),
                           [metadata] { return metadata; });
    });
  }
  return listed_group(std::move(table));
}

}  // namespace

bool has_data(const Hdu& hdu) {
  return !hdu.problem.empty() || hdu.kind != Hdu::Kind::image || hdu.count("NAXIS", 0) > 0;
}

bool is_structural(const std::string& keyword, Hdu::Kind kind) {
  const std::string_view stem = trimmed_end(keyword, "0123456789");
  if (is_among(stem,
               "SIMPLE XTENSION BITPIX NAXIS EXTEND PCOUNT GCOUNT GROUPS CHECKSUM DATASUM EXTNAME "
               "EXTVER LONGSTRN END"))
    return true;
  if (kind != Hdu::Kind::image &&
      is_among(stem, "TFIELDS THEAP TTYPE TFORM TUNIT TDIM TNULL TSCAL TZERO TDISP TBCOL"))
    return true;
  return kind == Hdu::Kind::compressed_image &&
         is_among(
             stem,
             "ZIMAGE ZSIMPLE ZTENSION ZEXTEND ZBLOCKED ZBITPIX ZNAXIS ZPCOUNT ZGCOUNT ZTILE "
             "ZCMPTYPE ZNAME ZVAL ZQUANTIZ ZDITHER ZBLANK ZSCALE ZZERO ZHECKSUM ZDATASUM ZMASKCMP");
}

long double sign_offset(DType dtype) {
  if (!is_integer(dtype) || (kind_of(dtype) == DTypeKind::signed_integer) == (itemsize(dtype) > 1))
    return 0;
  return dtype == DType::int8 ? -128 : std::ldexp(1.0L, static_cast<int>(8 * itemsize(dtype) - 1));
}

DType with_other_sign(DType dtype) {
  return find_dtype(kind_of(dtype) == DTypeKind::signed_integer ? DTypeKind::unsigned_integer
                                                                : DTypeKind::signed_integer,
                    itemsize(dtype))
      .value();
}

void flip_signs(std::byte* numbers, Index count, DType dtype) {
  visit_type(Integers{}, dtype, [&]<class T>() {
    using Bits = std::make_unsigned_t<T>;
    for (Bits& number : std::span(reinterpret_cast<Bits*>(numbers), count))
      number ^= Bits{1} << (8 * sizeof(T) - 1);
  });
}

Member open_hdu(const FilePtr& file, const Hdu& hdu, const std::string& address, bool raw) {
  if (!hdu.problem.empty()) throw Error("{}", hdu.problem);
  Metadata metadata = hdu.header;
  for (const std::string& keyword : metadata.attributes->names()) {
    if (is_structural(keyword, hdu.kind)) metadata.spent_attributes.push_back(keyword);
  }
  Member member = listed_group({address});
  if (hdu.kind == Hdu::Kind::binary_table || hdu.kind == Hdu::Kind::ascii_table) {
    member = open_table(file, hdu, address, raw);
  } else if (has_data(hdu)) {
    const SourcePtr stored = open_image(file, hdu, address, metadata);
    member = raw ? stored : scaled_image(stored, hdu, metadata);
  }
  return with_metadata(member, [metadata] { return metadata; });
}

}  // namespace ndc::io::fits
