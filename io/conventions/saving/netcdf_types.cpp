#include "io/conventions/saving/netcdf_types.h"

#include <algorithm>
#include "engine/base/warnings.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"
#include "engine/types/time.h"
#include "io/codecs/bit_format.h"
#include "io/codecs/records.h"
#include "io/conventions/cf_packing.h"
#include "io/conventions/characters.h"

namespace ndc::io {
namespace {

void require_netcdf_columns(const Member& table, const std::string& address) {
  for (const std::string& name : table_in(table)->names()) {
    const std::string kind = kind_name(member_at(table, name));
    const std::optional<DType> dtype = find_dtype(kind);
    if (dtype && is_ordinary_real(*dtype)) continue;
    throw Error(
        "cannot save {}: netCDF programs cannot read a table with a column of {}, such as '{}'",
        address, kind, name)
        .hint("save dict(t), for a variable from each column, or name the file .h5");
  }
}

}  // namespace

Item as_cf_times(Item item, const std::string& address) {
  if (is_encoded_as(item.metadata, ElementEncoding::Kind::cf_time)) return item;
  const DType from = item.numbers.value().type.dtype;
  if (from.unit() > TimeUnit::nanosecond || (is_timedelta(from) && is_in_months(from)))
    throw Error("cannot save {}: netCDF has no {}", address, from)
        .hint("convert it to a unit from days to nanoseconds");
  const DType to = from.with_step(std::max(from.unit(), TimeUnit::day));
  item = recoded_times(std::move(item), to, DType::int64, address);
  Metadata& metadata = item.metadata;
  const std::string unit(plural_of(to.unit()));
  metadata =
      with_text_attribute(metadata, "units", is_datetime(from) ? unit + " since 1970-01-01" : unit);
  metadata =
      is_datetime(from)
          ? with_text_attribute(metadata, "calendar", std::string(name_of(to.calendar())))
          : with_text_attribute(metadata, "dtype",
                                name_of(to.with_step(std::max(to.unit(), TimeUnit::second))));
  // CF allows a coordinate variable no fill value.
  if (!metadata.is_dimension_scale)
    metadata = with_attribute(metadata, "_FillValue", one_number(nat_steps, DType::int64));
  return item;
}

void require_netcdf_name(const std::string& name) {
  constexpr std::size_t longest = 256;
  if (name.size() <= longest) return;
  throw Error("the name '{}...' is past netCDF's limit of {} bytes", first_characters(name, 20),
              longest);
}

bool netcdf_stores(const ElementEncoding& elements) {
  return elements.kind == ElementEncoding::Kind::cf ||
         elements.kind == ElementEncoding::Kind::cf_time ||
         elements.kind == ElementEncoding::Kind::characters;
}

Item with_float32_for_small_floats(Item item, const std::string& address, std::string_view format) {
  const DType dtype = item.numbers ? item.numbers->type.dtype : DType::float32;
  if (computed_as(dtype) == dtype) return item;
  if (is_sparse(item.structure))
    throw Error("cannot save {}: {} has no {}", address, format, dtype).hint("add --dtype float32");
  warn(Error("{} has no {}, so {} is saved as float32", format, dtype, address)
           .hint("to keep {}, name the file .h5", dtype));
  return recoded_as(
      std::move(item), DType::float32,
      [dtype](const std::byte* codes, Index count, std::byte* out) {
        format_of(dtype).decode({codes, itemsize(dtype), false}, count, DType::float32, out);
      });
}

Item with_netcdf_type(Item item, const std::string& address) {
  if (const auto encoding = element_encoding_in(item.metadata);
      encoding && !netcdf_stores(*encoding)) {
    if (item.is_encoded)
      throw Error("cannot save {}: it is in a netCDF file, which has no {}", address,
                  encoding->stored_type)
          .hint("add --dtype float32");
    item.metadata = without_element_encoding(std::move(item.metadata));
  }
  item.metadata.has_no_shape = false;
  const ElementEncodingPtr encoding = element_encoding_in(item.metadata);
  if (item.numbers && item.numbers->type.dtype == DType::boolean) {
    // As xarray does.
    item = with_element_encoding(std::move(item), {.dtype = DType::int8});
    item.metadata = with_text_attribute(std::move(item.metadata), "dtype", "bool");
  }
  if (item.numbers)
    return is_time(item.numbers->type.dtype) ? as_cf_times(std::move(item), address) : item;
  if (table_in(*item.records)) {
    require_netcdf_columns(*item.records, address);
    return item;
  }
  if (is_encoded_as(item.metadata, ElementEncoding::Kind::characters))
    return as_characters(item, item.metadata);
  const SourcePtr text = text_in(*item.records);
  StringStorage storage = string_storage_of(*text);
  if (!encoding) storage.fixed_bytes = 0;
  // netCDF-C would hand a null pointer to programs that expect a string.
  const auto read = [text](Index first, Index count) {
    return read_strings_to_store(*text, first, count);
  };
  item.records = text_source(text->describe(), text->type().shape, read, storage);
  return item;
}

Item as_netcdf_coordinates(Item item, const std::string& address) {
  item.metadata.is_dimension_scale = true;
  return with_netcdf_type(with_float32_for_small_floats(std::move(item), address), address);
}

Member as_netcdf_attribute(const std::string& name, const Member& value) {
  require_netcdf_name(name);
  const Index size = element_count(shape_of(value));
  const Shape shape = shape_of(value).size() > 1 ? Shape{size} : shape_of(value);
  if (const SourcePtr strings = text_in(value)) {
    // netCDF's usual text is one string of fixed length. Its other kind is a list of varying ones.
    StringStorage text = string_storage_of(*strings);
    const bool is_char = shape.empty() && (name != "_FillValue" || text.fixed_bytes == 1);
    text.fixed_bytes = is_char
                           ? std::max<Index>({std::ssize(lone_string(value)), text.fixed_bytes, 1})
                       : size == 0 ? text.fixed_bytes
                                   : 0;
    return text_in_memory(name, shape, read_strings(*strings, 0, size), text);
  }
  const auto* stored = std::get_if<SourcePtr>(&value);
  if (stored == nullptr || is_complex((*stored)->type().dtype) || is_time((*stored)->type().dtype))
    throw Error("netCDF has no attribute of {}, such as '{}'", kind_name(value), name);
  const SourcePtr numbers = computed_as((*stored)->type().dtype) != (*stored)->type().dtype
                                ? decoded_floats(*stored)
                                : *stored;
  const ArrayType type{
      numbers->type().dtype == DType::boolean ? DType::int8 : numbers->type().dtype, shape};
  const auto flat = StoredArray::in_memory(type);
  if (size > 0) read_run(*numbers, 0, size, flat->data());
  return with_metadata(flat, [size] { return Metadata{.has_no_shape = size == 0}; });
}

std::optional<std::string> history_after(const std::optional<Member>& old,
                                         const std::string& line) {
  if (line.empty() || (old && !text_in(*old))) return std::nullopt;
  Strings lines = old ? read_strings(*text_in(*old), 0, element_count(shape_of(*old))) : Strings();
  std::erase(lines, "");
  if (!lines.empty() && (lines[0] + "\n").starts_with(line + "\n")) return std::nullopt;
  lines.insert(lines.begin(), line);
  return joined(lines, "\n");
}

Error lost_dimensions(const std::string& address, const Strings& names, bool keeps_them) {
  return Error(
             keeps_them
                 ? "{} keeps its dimensions ({}), which the new array fits but does not name"
                 : "{} loses its dimensions ({}), as the new array has another shape and no names",
             address, joined(names))
      .hint("name them with named(x, NAMES)");
}

StructurePtr nameless_dimensions(std::size_t count) {
  return count == 0 ? nullptr
                    : std::make_shared<Structure>(Structure{std::vector<Dimension>(count)});
}

}  // namespace ndc::io
