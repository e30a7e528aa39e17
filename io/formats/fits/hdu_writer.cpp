#include "io/formats/fits/hdu_writer.h"

#include <cmath>

#include "engine/base/number.h"
#include "engine/base/warnings.h"
#include "engine/storage/file_array.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "io/codecs/bit_format.h"
#include "io/conventions/convention.h"
#include "io/conventions/saving/netcdf_types.h"
#include "io/formats/fits/hdu_reader.h"
#include "io/formats/strips.h"
#include "io/store/virtual_file.h"

namespace ndc::io::fits {
namespace {

bool is_printable(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

class Header {
 public:
  void add_flag(const std::string& keyword) { cards_ += make_card(keyword, "T"); }
  void add_whole(const std::string& keyword, long double number, const std::string& comment = {}) {
    cards_ += make_card(keyword, integer_text(static_cast<Int128>(number)), comment);
  }

  /// A long string goes on in CONTINUE cards.
  void add_text(const std::string& keyword, std::string_view text,
                const std::string& comment = {}) {
    if (!is_printable(text))
      throw Error("a FITS header holds only printable ASCII, and '{}' has more", keyword);
    std::string cards;
    std::size_t room =
        card_bytes - 3 - std::min(make_card(keyword, "''").find('\''), card_bytes - 5);
    do {
      std::string piece;
      for (; !text.empty() && piece.size() + (text[0] == '\'' ? 2 : 1) <= room;
           text.remove_prefix(1))
        piece.append(text[0] == '\'' ? 2 : 1, text[0]);
      const std::string value =
          text.empty()
              ? formatted("'{:<{}}'", piece, piece.empty() ? 0 : std::min<std::size_t>(8, room))
              : formatted("'{}&'", piece);
      cards += cards.empty() ? make_card(keyword, value, text.empty() ? comment : "")
                             : formatted("CONTINUE  {:<70}", value);
      room = card_bytes - 13;
    } while (!text.empty());
    cards_ += cards;
  }

  void add_name(const HduName& name) {
    if (!name.name.empty()) add_text("EXTNAME", name.name);
    if (name.version > 0) add_whole("EXTVER", name.version);
  }

  /// `shape` is in NumPy's order.
  void add_axes(const std::string& prefix, Index bits, const Shape& shape) {
    add_whole(prefix + "BITPIX", bits);
    add_whole(prefix + "NAXIS", shape.size());
    for (std::size_t axis = 1; axis <= shape.size(); ++axis)
      add_whole(formatted("{}NAXIS{}", prefix, axis), shape[shape.size() - axis]);
  }

  void begin_extension(std::string_view kind, Index bits, const Shape& shape,
                       Index heap_bytes = 0) {
    add_text("XTENSION", kind);
    add_axes("", bits, shape);
    add_whole("PCOUNT", heap_bytes);
    add_whole("GCOUNT", 1);
  }

  void add_attributes(const Metadata& metadata, Hdu::Kind kind) {
    const auto cards = encoding_in(metadata).cards;
    for_each_attribute(metadata, [&](const std::string& name, const Member& value) {
      const std::string keyword = name == "units" && !find_attribute(metadata, "BUNIT") ? "BUNIT"
                                  : name.size() <= 8 ? upper_case(name)
                                                     : name;
      if (is_structural(keyword, kind)) return;
      const CardNotes notes = cards && cards->contains(name) ? cards->at(name) : CardNotes();
      const std::string text = lone_string(value);
      if (text.starts_with('(') && notes.verbatim.find(text) != std::string::npos) {
        cards_ += notes.verbatim;
      } else {
        add_value(keyword, value, notes.comment);
      }
      cards_ += notes.repeats;
    });
    const std::string without_values = cards && cards->contains("") ? cards->at("").verbatim : "";
    for (std::size_t at = 0; at < without_values.size(); at += card_bytes) {
      const std::string keyword(trimmed(without_values.substr(at, 8), " "));
      if (!is_structural(keyword, kind) && !find_attribute(metadata, keyword))
        cards_ += without_values.substr(at, card_bytes);
    }
  }

  void add_value(const std::string& keyword, const Member& value, const std::string& comment = {}) {
    const Index size = element_count(shape_of(value));
    if (text_in(value) && is_among(keyword, "HISTORY COMMENT"))
      return add_commentary(keyword, joined(read_strings(*text_in(value), 0, size), "\n"));
    if (size != 1 || table_in(value) || !is_printable(keyword) || keyword.find('=') != keyword.npos)
      throw Error(
          "a FITS header cannot hold the attribute '{}', as it takes single values under plain "
          "names",
          keyword);
    if (text_in(value)) return add_text(keyword, lone_string(value), comment);
    SourcePtr numbers = numbers_in(value);
    if (std::byte flag{}; numbers->type().dtype == DType::boolean) {
      read_run(*numbers, 0, 1, &flag);
      cards_ += make_card(keyword, flag != std::byte{0} ? "T" : "F", comment);
      return;
    }
    if (computed_as(numbers->type().dtype) != numbers->type().dtype)
      numbers = decoded_floats(numbers);
    const long double number =
        is_ordinary_real(numbers->type().dtype) ? read_exactly(*numbers, 0, 1)[0] : NAN;
    if (!std::isfinite(number))
      throw Error("a FITS header holds only finite real numbers, and '{}' is none", keyword);
    if (is_integer(numbers->type().dtype)) return add_whole(keyword, number, comment);
    std::string text = upper_case(formatted("{}", static_cast<double>(number)));
    if (text.find('.') == text.npos) text.insert(std::min(text.find('E'), text.size()), ".0");
    cards_ += make_card(keyword, text, comment);
  }

  FilePtr finish(const std::string& name) {
    cards_ += "END";
    cards_.resize(round_up(std::ssize(cards_), block_bytes), ' ');
    return file_in_memory(std::move(cards_), name);
  }

 private:
  void add_commentary(const std::string& keyword, const std::string& text) {
    constexpr std::size_t width = card_bytes - 8;
    std::string cards;
    for (std::string_view line : split_text(text, "\n")) {
      if (!is_printable(line))
        throw Error("a FITS header holds only printable ASCII, and '{}' has more", keyword);
      do {
        cards += formatted("{:<8}{:<{}}", keyword, line.substr(0, width), width);
        line.remove_prefix(std::min(width, line.size()));
      } while (!line.empty());
    }
    cards_ += cards;
  }

  std::string cards_;
};

void begin_image(Header& header, const HduPlace& place, Index bits, const Shape& shape) {
  if (!place.is_primary) return header.begin_extension("IMAGE", bits, shape);
  header.add_flag("SIMPLE");
  header.add_axes("", bits, shape);
  header.add_flag("EXTEND");
}

Item in_image_dtype(Item item, const std::string& address) {
  const DType dtype = item.numbers->type.dtype;
  if (is_complex(dtype))
    throw Error("cannot save {}: FITS has no images of {}", address, dtype)
        .hint("save real(x) and imag(x), or a table");
  if (dtype != DType::boolean)
    return with_float32_for_small_floats(std::move(item), address, "FITS");
  warn(Error("FITS has no images of bool, so {} is saved as uint8", address));
  return recoded_as(std::move(item), DType::uint8, {});
}

/// The rows of the table that a tile-compressed image is, and the keywords that say so. Tiles are
/// shuffled and deflated, which unlike the usual quantising keeps every bit of a float.
HduBytes write_tiles(Header& header, const Item::Numbers& numbers, Index bits, int level,
                     const FilePtr& scratch) {
  const Shape& shape = numbers.type.shape;
  const Index start = scratch->size();
  const CodecPipeline codecs(
      {{&codec_named("shuffle"), {static_cast<unsigned>(itemsize(numbers.type.dtype))}},
       {&codec_named("gzip file"), {static_cast<unsigned>(level)}}});
  const Strips strips = write_strips(numbers, numbers.type.ndim() - 2, codecs, scratch, start);
  const Index word = strips.end - start > INT32_MAX ? 8 : 4;
  std::string rows;
  Index longest = 0;
  for (const auto& [offset, size] : strips.places) {
    rows += number_as_bytes(size, word, true) + number_as_bytes(offset - start, word, true);
    longest = std::max(longest, size);
  }
  header.begin_extension("BINTABLE", 8, {std::ssize(strips.places), 2 * word}, strips.end - start);
  header.add_whole("TFIELDS", 1);
  header.add_text("TTYPE1", "COMPRESSED_DATA");
  header.add_text("TFORM1", formatted("1{}B({})", word == 4 ? 'P' : 'Q', longest));
  header.add_flag("ZIMAGE");
  header.add_text("ZTENSION", "IMAGE");
  header.add_axes("Z", bits, shape);
  header.add_whole("ZPCOUNT", 0);
  header.add_whole("ZGCOUNT", 1);
  for (std::size_t axis = 1; axis <= shape.size(); ++axis)
    header.add_whole(formatted("ZTILE{}", axis), axis == 1   ? shape.back()
                                                 : axis == 2 ? strips.rows
                                                             : 1);
  header.add_text("ZCMPTYPE", "GZIP_2");
  if (bits < 0) header.add_text("ZQUANTIZ", "NONE");
  return {file_in_memory(std::move(rows), scratch->name()),
          part_of_file(scratch, start, strips.end - start, scratch->name())};
}

HduBytes write_image(Header& header, Item item, const HduPlace& place, const FilePtr& scratch) {
  item = in_image_dtype(encoded(std::move(item)), place.address);
  Item::Numbers numbers = *item.numbers;
  const DType dtype = numbers.type.dtype;
  const long double zero = sign_offset(dtype);
  if (zero != 0) {
    const auto shift = [dtype](const std::byte* given, Index count, std::byte* out) {
      std::copy_n(given, count * itemsize(dtype), out);
      flip_signs(out, count, dtype);
    };
    numbers =
        recoded_as({.path = {}, .numbers = numbers}, with_other_sign(dtype), shift).numbers.value();
    item.metadata = without_attributes(item.metadata, {"BZERO", "BSCALE"});
  }
  if (is_inexact(dtype)) item.metadata = without_attributes(item.metadata, {"BLANK"});
  numbers = as_big_endian(std::move(numbers));
  const ArrayType& type = numbers.type;
  const Index bits = 8 * itemsize(dtype) * (is_inexact(dtype) ? -1 : 1);
  // cfitsio cannot read tiles of 64-bit integers.
  const bool compresses = place.compression && type.ndim() > 1 && type.size() > 0 && bits != 64;
  HduBytes data;
  if (compresses) {
    data = write_tiles(header, numbers, bits,
                       place.compression->codec == "gzip" ? place.compression->level : 1, scratch);
  } else {
    begin_image(header, place, bits, type.shape.empty() ? Shape{1} : type.shape);
    const Index start = scratch->size();
    FileSink sink({scratch, start, type, place.address});
    numbers.fill(sink);
    data = {part_of_file(scratch, start, type.nbytes(), place.address)};
  }
  if (zero != 0) {
    header.add_whole("BSCALE", 1);
    header.add_whole("BZERO", zero);
  }
  header.add_name(place.name);
  header.add_attributes(item.metadata, compresses ? Hdu::Kind::compressed_image : Hdu::Kind::image);
  return data;
}

struct Column {
  SourcePtr values;
  Index count;  ///< Of its elements in a row.
  Index size;   ///< Of each.

  /// Gives the elements of some rows as the table stores them.
  void read(Index first, Index rows, std::byte* out) const {
    const DType dtype = values->type().dtype;
    if (is_text(dtype)) {
      for (std::string& string : read_strings(*values, first * count, rows * count)) {
        string.resize(size);
        out = std::ranges::copy(bytes_of(string), out).out;
      }
      return;
    }
    read_run(*values, first * count, rows * count, out);
    if (sign_offset(dtype) != 0) flip_signs(out, rows * count, dtype);
    FileDType{dtype, true}.decode(out, rows * count);
    if (dtype == DType::boolean)
      std::transform(out, out + rows * count, out, [](std::byte flag) {
        return flag != std::byte{0} ? std::byte{'T'} : std::byte{'F'};
      });
  }
};

Column column_of(const Member& member) {
  const auto* array = std::get_if<SourcePtr>(&member);
  if (array == nullptr)
    throw Error("FITS has no tables inside tables, such as {}", address_of(member));
  const SourcePtr values =
      (*array)->type().dtype == DType::float16 ? decoded_floats(*array) : *array;
  Column column{values, element_count(with_length(values->type().shape, 0, 1)),
                itemsize(values->type().dtype)};
  if (!text_in(member)) return column;
  column.size = 1;
  for_each_batch(*values, [&](Index /*first*/, const Strings& strings) {
    for (const std::string& string : strings) {
      if (!is_printable(string))
        throw Error("a FITS table holds only printable ASCII, and not '{}'",
                    shortened_line(string, 40));
      column.size = std::max(column.size, std::ssize(string));
    }
  });
  return column;
}

void describe_column(Header& header, const Column& column, const std::string& name,
                     const Metadata& metadata, std::size_t number) {
  const auto keyword = [&](const char* stem) { return formatted("{}{}", stem, number); };
  const DType dtype = column.values->type().dtype;
  const char letter = is_text(dtype)            ? 'A'
                      : dtype == DType::boolean ? 'L'
                      : is_integer(dtype)       ? " BI J   K"[column.size]
                      : is_complex(dtype)       ? (column.size == 8 ? 'C' : 'M')
                      : column.size == 4        ? 'E'
                                                : 'D';
  header.add_text(keyword("TTYPE"), name);
  header.add_text(keyword("TFORM"),
                  formatted("{}{}", column.count * (is_text(dtype) ? column.size : 1), letter));
  const Shape& shape = column.values->type().shape;
  Strings lengths;
  if (is_text(dtype)) lengths.push_back(std::to_string(column.size));
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis)
    lengths.push_back(std::to_string(shape[axis]));
  if (shape.size() > 1) header.add_text(keyword("TDIM"), "(" + joined(lengths, ",") + ")");
  if (sign_offset(dtype) != 0) header.add_whole(keyword("TZERO"), sign_offset(dtype));
  for (const auto& [stem, attribute] :
       {std::pair("TUNIT", "units"), {"TNULL", "TNULL"}, {"TDISP", "TDISP"}}) {
    const std::optional<Member> value = find_attribute(metadata, attribute);
    if (value && (std::string_view(stem) == "TNULL" ? is_integer(dtype) && !text_in(*value)
                                                    : is_printable(lone_string(value))))
      header.add_value(keyword(stem), *value);
  }
}

HduBytes write_table(Header& header, const Item& item, const HduPlace& place,
                     const FilePtr& scratch) {
  const GroupPtr table = table_in(*item.records);
  if (!table || table->rows()->size() != 1 || std::ssize(table->names()) > most_axes_or_columns)
    throw Error(
        "cannot save {}: FITS holds images of numbers, and tables with one axis of rows and up to "
        "{} columns",
        place.address, most_axes_or_columns)
        .hint("save text as a column: table(name=x)");
  const Strings names = table->names();
  const Index rows = table->rows()->front();
  std::vector<Column> columns;
  Index width = 0;
  for (const std::string& name : names) {
    const Column& column = columns.emplace_back(column_of(table->find(name).value()));
    width += column.count * column.size;
  }
  header.begin_extension("BINTABLE", 8, {rows, width});
  header.add_whole("TFIELDS", columns.size());
  for (std::size_t index = 0; index < columns.size(); ++index)
    describe_column(header, columns[index], names[index],
                    metadata_of(table->find(names[index]).value()), index + 1);
  header.add_name(place.name);
  header.add_attributes(item.metadata, Hdu::Kind::binary_table);
  const Index start = scratch->size();
  for_each_run(rows, 4 * width + 64, [&](Index first, Index count) {
    ScratchFrame frame;
    const std::span packed(frame.take(count * width), count * width);
    std::byte* const values = frame.take(count * width);
    Index offset = 0;
    for (const Column& column : columns) {
      const Index bytes = column.count * column.size;
      column.read(first, count, values);
      for (Index row = 0; row < count; ++row)
        std::copy_n(values + row * bytes, bytes, packed.data() + row * width + offset);
      offset += bytes;
    }
    scratch->write_at(start + first * width, packed);
  });
  return {part_of_file(scratch, start, rows * width, place.address)};
}

}  // namespace

HduBytes write_hdu(Item item, const HduPlace& place, const FilePtr& scratch) {
  Header header;
  HduBytes bytes;
  if (item.numbers) {
    bytes = write_image(header, std::move(item), place, scratch);
  } else if (item.records) {
    bytes = write_table(header, item, place, scratch);
  } else {
    begin_image(header, place, 8, {});
    header.add_name(place.name);
    header.add_attributes(item.metadata, Hdu::Kind::image);
  }
  bytes.insert(bytes.begin(), header.finish(place.address));
  return bytes;
}

}  // namespace ndc::io::fits
