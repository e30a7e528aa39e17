#include "io/conventions/saving/requested_encoding.h"

#include "engine/storage/groups/attributes.h"
#include "engine/types/calendar.h"
#include "io/conventions/cf_time.h"

namespace ndc::io {

DType RequestedEncoding::apply_to(Metadata& metadata, const ArrayType& type,
                                  const std::string& name) const {
  if (!chunk.empty() && chunk.size() != type.shape.size())
    throw Error("chunksizes {} do not fit {}, which has shape {}", chunk, name, type.shape);
  Encoding encoding = encoding_in(metadata);
  if (compression) encoding.compression = compression->codec == "none" ? std::nullopt : compression;
  encoding.is_compression_requested = compression.has_value();
  encoding.shuffles = shuffles.value_or(encoding.shuffles);
  if (!chunk.empty()) std::tie(encoding.shape, encoding.chunk) = std::tie(type.shape, chunk);
  metadata.encoding = shared(std::move(encoding));
  if (!recodes()) return type.dtype;

  const bool is_times = is_time(type.dtype);
  const std::string old_units = is_times ? lone_string(find_attribute(metadata, "units")) : "";
  metadata = without_attributes(without_element_encoding(metadata_of_part(metadata)),
                                CfPacking::attributes());
  CfPacking packing{.stored = dtype.value_or(is_times ? DType::float64 : type.dtype),
                    .scale = scale,
                    .offset = offset,
                    .rounds = !is_times};
  if (!is_ordinary_real(packing.stored) || !(is_times || is_ordinary_real(type.dtype)) ||
      (is_times ? packing.is_scaled() : !units.empty()))
    throw Error("{} holds {}, which cannot be encoded in that way", name, type.dtype);
  if (fill && number_bytes(*fill, packing.stored).empty())
    throw Error("the _FillValue for {} is not a number of its dtype, {}", name, packing.stored);
  if (fill) packing.fills = {*fill};
  if (fill) metadata = with_attribute(metadata, "_FillValue", one_number(*fill, packing.stored));
  if (scale)
    metadata = with_attribute(metadata, "scale_factor", one_number(scale->value, scale->dtype));
  if (offset)
    metadata = with_attribute(metadata, "add_offset", one_number(offset->value, offset->dtype));
  if (is_times) {
    const std::string chosen = units.empty() ? old_units : units;
    const std::string calendar(is_datetime(type.dtype) ? name_of(type.dtype.calendar()) : "");
    if (chosen.empty())
      throw Error("the encoding of {} needs units, such as 'days since 2000-01-01'", name);
    const CfTimeUnits parsed = CfTimeUnits::parse(chosen, calendar);
    if (is_datetime(parsed.dtype) != is_datetime(type.dtype))
      throw Error("{} holds {}, which cannot be in '{}'", name, type.dtype, chosen);
    metadata = with_text_attribute(metadata, "units", chosen);
    if (!calendar.empty()) metadata = with_text_attribute(metadata, "calendar", calendar);
    set_element_encoding(metadata, cf_time_encoding(type.dtype, packing, parsed, name));
    return type.dtype;
  }
  // Integers that stay integers need no more than a cast, but that would wrap where this refuses.
  if (!is_inexact(packing.unpacked_dtype())) packing.scale = {DType::float64, 1};
  if (packing.stored == type.dtype && !is_inexact(type.dtype) && !scale && !offset)
    return type.dtype;
  if (!scale && !offset && is_integer(type.dtype) && is_integer(packing.stored) &&
      itemsize(type.dtype) == 8 && itemsize(packing.stored) == 8)
    throw Error("an encoding would round the {} of {} on its way to {}", type.dtype, name,
                packing.stored)
        .hint("convert it first, with astype");
  set_element_encoding(
      metadata,
      {.dtype = packing.stored,
       .attributes = CfPacking::attributes(),
       .encode = [packing, name](const std::byte* values, Index count,
                                 std::byte* out) { packing.pack(values, count, out, name); },
       .rounds = true});
  return packing.unpacked_dtype();
}

}  // namespace ndc::io
