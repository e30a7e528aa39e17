// What the attributes of a netCDF variable make of its numbers.

#include <algorithm>
#include <cmath>

#include "engine/base/warnings.h"
#include "engine/storage/runs.h"
#include "io/codecs/bit_format.h"
#include "io/conventions/cf_packing.h"
#include "io/formats/hdf5/attributes.h"
#include "io/formats/hdf5/conventions.h"
#include "io/formats/hdf5/stored_encoding.h"

namespace ndc::hdf5 {
namespace {

constexpr std::string_view raw_hint =
    "--raw, or load(.., raw=True), reads the numbers as they are stored";

struct NumericAttribute {
  DType dtype;
  std::vector<CfPacking::Exact> values;
};

/// Null unless the member holds real numbers. C++ has no float16, so those become float32.
SourcePtr real_numbers_in(const Member& member) {
  const auto* source = std::get_if<SourcePtr>(&member);
  if (source == nullptr) return nullptr;
  const DType dtype = (*source)->type().dtype;
  return dtype == DType::float16   ? decoded_floats(*source, float16_format)
         : is_ordinary_real(dtype) ? *source
                                   : nullptr;
}

/// Some programs spell numbers as text, such as "-999.0" or "1.e20f".
std::optional<NumericAttribute> spelt_numbers(std::string text, DType stored) {
  std::ranges::replace(text, ',', ' ');
  NumericAttribute attribute{stored, {}};
  for (const std::string_view word : split_text(text)) {
    if (word.empty()) continue;
    const std::string digits(trimmed(word, "+fFdDsSlL"));
    const std::optional<double> number = whole_text_as<double>(digits);
    if (!number) return std::nullopt;
    const bool is_whole = digits.find_first_not_of("-0123456789") == std::string::npos;
    attribute.values.push_back(is_whole                   ? std::stold(digits)
                               : stored == DType::float32 ? static_cast<float>(*number)
                                                          : *number);
  }
  return attribute.values.empty() ? std::nullopt : std::optional(attribute);
}

class VariableAttributes {
 public:
  VariableAttributes(const Dataset& dataset, DType stored) : dataset_(dataset), stored_(stored) {}

  std::optional<CfPacking::Coefficient> coefficient(const std::string& name) const {
    if (H5Aexists(dataset_.id(), name.c_str()) <= 0) return std::nullopt;
    const auto attribute = numbers(name, false);
    if (attribute && attribute->values.size() == 1)
      return {{attribute->dtype, attribute->values[0]}};
    throw Error("the {} of {} is not one number, so ndc cannot apply it", name, dataset_.address)
        .hint(raw_hint);
  }

  /// Without netCDF's default fill.
  CfPacking packing() const {
    CfPacking packing{stored_};
    const std::string is_unsigned =
        is_integer(stored_) ? text_attribute(dataset_.id(), "_Unsigned") : "";
    if (is_among(is_unsigned, "true True false")) {
      const NumberKind kind =
          is_unsigned == "false" ? NumberKind::signed_integer : NumberKind::unsigned_integer;
      packing.stored = find_dtype(kind, itemsize(stored_)).value();
      packing.changes_sign = packing.stored != stored_;
    }
    for (const char* name : {"_FillValue", "missing_value"}) {
      if (const auto fills = numbers(name, true))
        packing.fills.insert(packing.fills.end(), fills->values.begin(), fills->values.end());
    }
    packing.scale = coefficient("scale_factor");
    packing.offset = coefficient("add_offset");
    if (const auto range = limits("valid_range", 2, packing); !range.empty()) {
      packing.lowest = range[0];
      packing.highest = range[1];
      return packing;
    }
    for (const auto limit : limits("valid_min", 1, packing)) packing.lowest = limit;
    for (const auto limit : limits("valid_max", 1, packing)) packing.highest = limit;
    return packing;
  }

 private:
  std::optional<NumericAttribute> numbers(const std::string& name, bool may_be_spelt) const {
    const std::optional<Member> value = read_attribute(dataset_.id(), name, dataset_.address);
    if (value && may_be_spelt && std::holds_alternative<TextPtr>(*value))
      return spelt_numbers(text_attribute(dataset_.id(), name), stored_);
    const SourcePtr source = value ? real_numbers_in(*value) : nullptr;
    if (!source || source->type().size() == 0) return std::nullopt;
    return {{source->type().dtype, read_exactly(*source, 0, source->type().size())}};
  }

  /// As in netCDF4-python, limits count only if the stored dtype holds them exactly.
  std::vector<CfPacking::Exact> limits(const std::string& name, std::size_t count,
                                       const CfPacking& packing) const {
    const std::optional<NumericAttribute> given = numbers(name, false);
    const auto fits = [&](CfPacking::Exact limit) {
      if (stored_ == DType::float32) return static_cast<float>(limit) == limit;
      return !number_bytes(limit, stored_).empty() || !number_bytes(limit, packing.stored).empty();
    };
    if (!given || given->values.size() != count || !std::ranges::all_of(given->values, fits))
      return {};
    if (packing.is_scaled() && is_integer(stored_) && is_inexact(given->dtype)) {
      warn(Error("the {} of {} is applied to its stored integers, as CF says, but it is {} and may "
                 "mean the unpacked values",
                 name, dataset_.address, given->dtype)
               .hint("if so, use --raw, and write x * x.attrs.scale_factor + x.attrs.add_offset"));
    }
    return given->values;
  }

  const Dataset& dataset_;
  DType stored_;
};

/// `is_declared` says that attributes pack or mask the numbers. Outside a netCDF file, the default
/// fill counts only if it is also the dataset's HDF5 fill value, and the numbers are floats or have
/// such attributes. A copy of a netCDF variable is like that.
bool has_default_fill(const Dataset& dataset, DType stored, bool is_declared) {
  if (H5Aexists(dataset.id(), "_FillValue") > 0) return false;
  const bool was_filled = own_fill(dataset) == number_bytes(default_fill(stored), stored);
  // A byte has too few values to spare one, unless the file was filled with it.
  if (is_netcdf_variable(dataset)) return was_filled || itemsize(stored) > 1;
  return was_filled && (is_declared || is_inexact(stored));
}

}  // namespace

Decoded decode_netcdf(const Dataset& dataset, const Member& stored) {
  const SourcePtr source = real_numbers_in(stored);
  if (!source) {
    const VariableAttributes attributes(dataset, DType::float64);
    if (!std::holds_alternative<SourcePtr>(stored) ||
        !(attributes.coefficient("scale_factor") || attributes.coefficient("add_offset")))
      return {stored};
    throw Error("{} is packed, but holds {}, which ndc cannot unpack", dataset.address,
                kind_name(stored))
        .hint(raw_hint);
  }
  const DType dtype = source->type().dtype;
  CfPacking packing = VariableAttributes(dataset, dtype).packing();
  const bool is_declared = packing.is_scaled() || packing.has_gaps();
  const bool is_widened = source != std::get<SourcePtr>(stored);
  const bool has_default =
      !is_widened && !packing.changes_sign && has_default_fill(dataset, dtype, is_declared);
  if (has_default && !is_declared && is_integer(dtype)) {
    // A grid mapping is only its attributes, and its value is never written.
    if (H5Aexists(dataset.id(), "grid_mapping_name") > 0) return {stored};
    return {warning_of_default_fill(source), [source](Metadata& metadata) {
              Encoding encoding = encoding_in(metadata);
              if (!encoding.elements)
                encoding.elements = std::make_shared<ElementEncoding>(
                    ElementEncoding{.dtype = source->type().dtype});
              encoding.stored = source;
              metadata.encoding = shared(std::move(encoding));
            }};
  }
  if (has_default) packing.fills.push_back(default_fill(dtype));
  if (!packing.is_scaled() && !packing.has_gaps() && !packing.changes_sign) return {stored};
  const SourcePtr values = packing.unpacked(source);
  return {values, [=, kind = kind_name(stored), address = dataset.address](Metadata& metadata) {
            if (packing.is_scaled() || packing.changes_sign) {
              metadata.stored_as = kind + ", packed";
            } else if (is_declared) {
              metadata.stored_as =
                  kind + (packing.fills.empty() ? ", with a valid range" : ", with a fill value");
            }
            Encoding encoding = encoding_in(metadata);
            const bool is_enum = encoding.elements && !encoding.elements->enum_labels.empty();
            ElementEncoding elements =
                is_enum ? *encoding.elements : ElementEncoding{.dtype = dtype};
            if (values->type().dtype != dtype && !is_integer(values->type().dtype))
              elements.stored_type = info_of(dtype).name;
            elements.attributes = {"scale_factor", "add_offset",  "_FillValue", "missing_value",
                                   "_Unsigned",    "valid_range", "valid_min",  "valid_max"};
            elements.rounds = packing.is_scaled();
            if (is_inexact(values->type().dtype)) {
              elements.encode = [packing, address](const std::byte* numbers, Index count,
                                                   std::byte* out) {
                packing.pack(numbers, count, out, address);
              };
            }
            // By this, a copy in any HDF5 file is known to have such gaps.
            if (has_default || std::ssize(encoding.fill) != itemsize(dtype))
              encoding.fill = has_default ? number_bytes(default_fill(dtype), dtype) : "";
            encoding.elements = std::make_shared<ElementEncoding>(std::move(elements));
            encoding.stored = source;
            metadata.encoding = shared(std::move(encoding));
          }};
}

}  // namespace ndc::hdf5
