#include "io/conventions/cf.h"

#include <algorithm>
#include <cmath>

#include "engine/base/warnings.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/runs.h"
#include "io/codecs/bit_format.h"
#include "io/conventions/cf_packing.h"
#include "io/conventions/cf_time.h"

namespace ndc::io {
namespace {

constexpr std::string_view raw_hint =
    "--raw, or load(.., raw=True), reads the numbers as they are stored";

struct NumericAttribute {
  DType dtype;
  std::vector<CfPacking::Exact> values;
};

/// Null unless the member holds real numbers. C++ has no small floats, so those become float32.
SourcePtr real_numbers_in(const Member& member) {
  const auto* source = std::get_if<SourcePtr>(&member);
  if (source == nullptr) return nullptr;
  const DType dtype = (*source)->type().dtype;
  return computed_as(dtype) != dtype ? decoded_floats(*source)
         : is_ordinary_real(dtype)   ? *source
                                     : nullptr;
}

/// Some programs spell numbers as text, such as "-999.0" or "1.e20f".
std::optional<NumericAttribute> numbers_in_text(std::string text, DType stored) {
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
  VariableAttributes(const AttributeReader& attributes, DType stored)
      : attributes_(attributes), stored_(stored) {}

  std::optional<CfPacking::Coefficient> coefficient(const std::string& name) const {
    if (!attributes_.has(name)) return std::nullopt;
    const auto attribute = numbers(name, false);
    if (attribute && attribute->values.size() == 1)
      return {{attribute->dtype, attribute->values[0]}};
    throw Error("the {} of {} is not one number, so ndc cannot apply it", name, attributes_.address)
        .hint(raw_hint);
  }

  /// Without netCDF's default fill.
  CfPacking packing() const {
    CfPacking packing{stored_};
    const std::string is_unsigned = is_integer(stored_) ? attributes_.text("_Unsigned") : "";
    if (is_among(is_unsigned, "true True false")) {
      const DTypeKind kind =
          is_unsigned == "false" ? DTypeKind::signed_integer : DTypeKind::unsigned_integer;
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
  std::optional<NumericAttribute> numbers(const std::string& name, bool may_be_text) const {
    const std::optional<Member> value = attributes_.find(name);
    if (value && may_be_text && text_in(*value))
      return numbers_in_text(attributes_.text(name), stored_);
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
                 name, attributes_.address, given->dtype)
               .hint("if so, use --raw, and write x * x.attrs.scale_factor + x.attrs.add_offset"));
    }
    return given->values;
  }

  const AttributeReader& attributes_;
  DType stored_;
};

/// `is_declared` says that attributes pack or mask the numbers. Outside a netCDF file, the default
/// fill counts only if it is also the format's own fill value, and the numbers are floats or have
/// such attributes. A copy of a netCDF variable is like that.
bool has_default_fill(const Prefill& prefill, DType stored, bool is_declared) {
  const bool was_filled = prefill.fill == number_bytes(default_fill(stored), stored);
  // A byte has too few values to spare one, unless the file was filled with it.
  if (prefill.is_netcdf_variable) return was_filled || itemsize(stored) > 1;
  return was_filled && (is_declared || is_inexact(stored));
}

SourcePtr padded_numbers(const SourcePtr& stored, const Shape& shape, const std::string& fill) {
  const auto read = [stored, fill](const Region& region, std::byte* out) {
    const Index size = itemsize(stored->type().dtype);
    const Box whole{out, c_strides(shape_of(region), size)};
    copy_box(shape_of(region), size, whole,
             {reinterpret_cast<const std::byte*>(fill.data()), Strides(region.size())});
    Region inside = region;
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
      const Index left = stored->type().shape[axis] - region[axis].start;
      if (left <= 0) return;
      inside[axis].count = std::min(region[axis].count, ceil_div(left, region[axis].step));
    }
    read_into(*stored, inside, whole);
  };
  ReadCost cost = stored->cost();
  cost.per_element += itemsize(stored->type().dtype);
  return function_source({stored->type().dtype, shape}, stored->layout(), cost, stored->describe(),
                         read);
}

}  // namespace

Decoded decode_cf(const AttributeReader& attributes, const Member& stored, const Prefill& prefill) {
  const SourcePtr source = real_numbers_in(stored);
  if (!source) {
    const VariableAttributes variable(attributes, DType::float64);
    if (!numbers_in(stored) ||
        !(variable.coefficient("scale_factor") || variable.coefficient("add_offset")))
      return {stored};
    throw Error("{} is packed, but holds {}, which ndc cannot unpack", attributes.address,
                kind_name(stored))
        .hint(raw_hint);
  }
  const DType dtype = source->type().dtype;
  CfPacking packing = VariableAttributes(attributes, dtype).packing();
  const bool is_declared = packing.is_scaled() || packing.marks_missing();
  const bool is_widened = source != std::get<SourcePtr>(stored);
  const bool has_default = !is_widened && !packing.changes_sign && !attributes.has("_FillValue") &&
                           has_default_fill(prefill, dtype, is_declared);
  if (has_default && !is_declared && is_integer(dtype)) {
    // A grid mapping is only its attributes, and its value is never written.
    if (attributes.has("grid_mapping_name")) return {stored};
    return {warning_of_fill(source, default_fill(dtype), "netCDF leaves where nothing was written"),
            [source](Metadata& metadata) {
              Encoding encoding = encoding_in(metadata);
              if (!encoding.elements)
                encoding.elements = std::make_shared<ElementEncoding>(
                    ElementEncoding{.dtype = source->type().dtype});
              encoding.stored = source;
              metadata.encoding = shared(std::move(encoding));
            }};
  }
  if (has_default) packing.fills.push_back(default_fill(dtype));
  if (!packing.is_scaled() && !packing.marks_missing() && !packing.changes_sign) return {stored};
  const SourcePtr values = packing.unpacked(source);
  return {values, [=, kind = kind_name(stored), address = attributes.address](Metadata& metadata) {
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
            elements.attributes = CfPacking::attributes();
            elements.rounds = packing.is_scaled();
            if (is_inexact(values->type().dtype)) {
              elements.encode = [packing, address](const std::byte* numbers, Index count,
                                                   std::byte* out) {
                packing.pack(numbers, count, out, address);
              };
            }
            // The fill value lets a copy outside netCDF be read with the same values missing.
            if (has_default || std::ssize(encoding.fill) != itemsize(dtype))
              encoding.fill = has_default ? number_bytes(default_fill(dtype), dtype) : "";
            encoding.elements = std::make_shared<ElementEncoding>(std::move(elements));
            encoding.stored = source;
            metadata.encoding = shared(std::move(encoding));
          }};
}

std::optional<Decoded> decode_if_times(const AttributeReader& attributes, const Member& stored,
                                       const Prefill& prefill) {
  const SourcePtr source = numbers_in(stored);
  if (!source || !is_ordinary_real(source->type().dtype)) return std::nullopt;
  const std::string units = attributes.text("units");
  // As in xarray, plain "days" are durations only where it has marked them so.
  if (units.empty() || (lower_case(units).find(" since ") == units.npos &&
                        !attributes.text("dtype").starts_with("timedelta64")))
    return std::nullopt;
  const DType dtype = source->type().dtype;
  CfPacking packing = VariableAttributes(attributes, dtype).packing();
  if (!attributes.has("_FillValue") && has_default_fill(prefill, dtype, true))
    packing.fills.push_back(default_fill(dtype));
  try {
    if (packing.changes_sign) throw Error("it is _Unsigned");
    return decode_cf_times(source, packing, CfTimeUnits::parse(units, attributes.text("calendar")));
  } catch (const Error& reason) {
    Decoded numbers = decode_cf(attributes, stored, prefill);
    numbers.member = checked_on_first_read(
        std::get<SourcePtr>(numbers.member),
        [warning =
             Error("{} is in '{}', and stays numbers: {}", attributes.address, units, reason.what())
                 .hint("to say that this is meant, use load(.., decode_times=False)")] {
          warn(warning);
        });
    return numbers;
  }
}

Member padded_with_fill(const Member& stored, const Shape& shape, const Prefill& prefill,
                        const std::string& address) {
  ArrayType{DType::complex128, shape}.validate();
  if (const auto* numbers = std::get_if<SourcePtr>(&stored)) {
    const DType dtype = (*numbers)->type().dtype;
    std::string fill = prefill.fill;
    if (fill.empty() && prefill.is_netcdf_variable && is_ordinary_real(dtype))
      fill = number_bytes(default_fill(dtype), dtype);
    fill.resize(itemsize(dtype));
    const SourcePtr longer = padded_numbers(*numbers, shape, fill);
    return is_text(dtype) ? with_string_storage(longer, string_storage_of(**numbers)) : longer;
  }
  throw Error("{} is a table that is shorter than its dimension", address);
}

}  // namespace ndc::io
