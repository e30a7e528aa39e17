#include "io/conventions/saving/fill_values.h"

#include <cmath>
#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "io/conventions/cf_packing.h"

namespace ndc::io {
namespace {

/// Null unless both the item's numbers and its _FillValue are real, and that is one number.
SourcePtr fill_attribute(const Item& item) {
  const std::optional<Member> attribute = find_attribute(item.metadata, "_FillValue");
  const auto* given = attribute ? std::get_if<SourcePtr>(&*attribute) : nullptr;
  const bool is_usable = item.numbers && is_ordinary_real(item.numbers->type.dtype) &&
                         given != nullptr && is_ordinary_real((*given)->type().dtype) &&
                         (*given)->type().size() == 1;
  return is_usable ? *given : nullptr;
}

}  // namespace

Metadata with_nan_fill(const Item& item) {
  const DType dtype = item.numbers ? item.numbers->type.dtype : DType::boolean;
  if (kind_of(dtype) != DTypeKind::real || find_attribute(item.metadata, "_FillValue"))
    return item.metadata;
  if (const auto encoding = element_encoding_in(item.metadata)) {
    const bool marks_missing_otherwise =
        !encoding->encode || !item.metadata.encoding->fill.empty() || encoding->dtype != dtype ||
        find_attribute(item.metadata, "missing_value");
    if (marks_missing_otherwise) return item.metadata;
  }
  return with_attribute(item.metadata, "_FillValue", one_number(NAN, dtype));
}

Item with_fill_applied(Item item, const std::string& address) {
  const SourcePtr given = fill_attribute(item);
  if (!given) return item;
  if (const ElementEncodingPtr encoding = element_encoding_in(item.metadata)) {
    // netCDF needs it in the stored dtype, and JSON has given it none.
    const long double fill = read_exactly(*given, 0, 1)[0];
    if (encoding->kind == ElementEncoding::Kind::cf && is_ordinary_real(encoding->dtype) &&
        given->type().dtype != encoding->dtype && !number_bytes(fill, encoding->dtype).empty()) {
      const Member own =
          with_metadata(one_number(fill, encoding->dtype), [given] { return given->metadata(); });
      item.metadata = with_attribute(std::move(item.metadata), "_FillValue", own);
    }
    return item;
  }
  const DType dtype = item.numbers->type.dtype;
  const CfPacking packing{.stored = dtype, .fills = read_exactly(*given, 0, 1)};
  if (number_bytes(packing.fills[0], dtype).empty())
    throw Error("cannot save {}: its _FillValue is not a number of its dtype, {}", address, dtype);
  if (is_inexact(dtype) && packing.marks_missing()) {
    const auto encode = [packing, address](const std::byte* values, Index count, std::byte* out) {
      packing.pack(values, count, out, address);
    };
    item = with_element_encoding(std::move(item), {.dtype = dtype, .encode = encode});
  }
  if (given->type().dtype != dtype)
    item.metadata =
        with_attribute(std::move(item.metadata), "_FillValue", one_number(packing.fills[0], dtype));
  return item;
}

std::string fill_for(const Item& item, bool is_netcdf) {
  if (!item.numbers) return "";
  const DType dtype = item.numbers->type.dtype;
  if (const SourcePtr given = fill_attribute(item); given && given->type().dtype == dtype)
    return number_bytes(read_exactly(*given, 0, 1)[0], dtype);
  std::string own = encoding_in(item.metadata).fill;
  if (!is_netcdf) return std::ssize(own) == itemsize(dtype) ? own : "";
  if (!is_ordinary_real(dtype)) return "";
  // Without the attribute, netCDF programs know only the default. For bytes it is optional.
  const std::string usual = number_bytes(default_fill(dtype), dtype);
  return itemsize(dtype) > 1 || own == usual ? usual : "";
}

}  // namespace ndc::io
