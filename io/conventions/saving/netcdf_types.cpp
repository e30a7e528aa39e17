#include "io/conventions/saving/netcdf_types.h"

#include <algorithm>
#include "engine/base/warnings.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"
#include "io/codecs/bit_format.h"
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

void require_netcdf_name(const std::string& name) {
  constexpr std::size_t longest = 256;
  if (name.size() <= longest) return;
  throw Error("the name '{}...' is past netCDF's limit of {} bytes", first_characters(name, 20),
              longest);
}

bool netcdf_stores(const ElementEncoding& elements) {
  return elements.kind == ElementEncoding::Kind::cf ||
         elements.kind == ElementEncoding::Kind::characters;
}

Item with_float32_for_float16(Item item, const std::string& address) {
  if (!item.numbers || item.numbers->type.dtype != DType::float16) return item;
  if (is_sparse(item.structure))
    throw Error("cannot save {}: netCDF has no float16", address).hint("add --dtype float32");
  warn(Error("netCDF has no float16, so {} is saved as float32", address)
           .hint("to keep float16, name the file .h5"));
  const auto widen = [](const std::byte* halves, Index count, std::byte* out) {
    float16_format.decode({halves, 2, false}, count, DType::float32, out);
  };
  item =
      encoded(with_element_encoding(std::move(item), {.dtype = DType::float32, .encode = widen}));
  item.metadata = without_element_encoding(std::move(item.metadata));
  item.is_encoded = false;
  return item;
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
  if (item.numbers) return item;
  if (table_in(*item.records)) {
    require_netcdf_columns(*item.records, address);
    return item;
  }
  if (is_encoded_as(item.metadata, ElementEncoding::Kind::characters))
    return as_characters(item, item.metadata);
  TextArray text = *std::get<TextPtr>(*item.records);
  if (!encoding) text.fixed_bytes = 0;
  item.records = shared(std::move(text));
  return item;
}

Item as_netcdf_coordinates(Item item, const std::string& address) {
  return with_netcdf_type(with_float32_for_float16(std::move(item), address), address);
}

Member as_netcdf_attribute(const std::string& name, const Member& value) {
  require_netcdf_name(name);
  const Index size = element_count(shape_of(value));
  const Shape shape = shape_of(value).size() > 1 ? Shape{size} : shape_of(value);
  if (const auto* strings = std::get_if<TextPtr>(&value)) {
    // netCDF's usual text is one string of fixed length. Its other kind is a list of varying ones.
    TextArray text = **strings;
    text.shape = shape;
    const bool is_char = shape.empty() && (name != "_FillValue" || text.fixed_bytes == 1);
    text.fixed_bytes = is_char
                           ? std::max<Index>({std::ssize(lone_string(value)), text.fixed_bytes, 1})
                       : size == 0 ? text.fixed_bytes
                                   : 0;
    return shared(std::move(text));
  }
  const auto* stored = std::get_if<SourcePtr>(&value);
  if (stored == nullptr || is_complex((*stored)->type().dtype))
    throw Error("netCDF has no attribute of {}, such as '{}'", kind_name(value), name);
  const SourcePtr numbers =
      (*stored)->type().dtype == DType::float16 ? decoded_floats(*stored, float16_format) : *stored;
  const ArrayType type{
      numbers->type().dtype == DType::boolean ? DType::int8 : numbers->type().dtype, shape};
  const auto flat = StoredArray::in_memory(type);
  if (size > 0) read_run(*numbers, 0, size, flat->data());
  return with_metadata(flat, [size] { return Metadata{.has_no_shape = size == 0}; });
}

StructurePtr nameless_dimensions(std::size_t count) {
  return count == 0 ? nullptr
                    : std::make_shared<Structure>(Structure{std::vector<Dimension>(count)});
}

}  // namespace ndc::io
