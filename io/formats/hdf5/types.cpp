#include "io/formats/hdf5/types.h"

#include <array>
#include <bit>
#include <memory>
#include <optional>

namespace ndc::io::hdf5 {
namespace {

using Kind = Element::Kind;

constexpr std::string_view describing = "describe an HDF5 type";

/// h5py stores a time as an opaque element, whose tag is this and then NumPy's name for it.
constexpr std::string_view numpy_tag = "NUMPY:";

Handle real_type(DType dtype) {
  if (dtype == DType::float8_e4m3fn)
    throw Error("HDF5 holds float8_e4m3fn only as a dataset of its own")
        .hint("convert it to float32");
  if (computed_as(dtype) != dtype) return float_type(format_of(dtype));
  return {H5Tcopy(dtype == DType::float64 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE), describing};
}

Handle integer_type(DType dtype) {
  const bool is_signed = kind_of(dtype) == DTypeKind::signed_integer;
  Handle type(H5Tcopy(is_signed ? H5T_STD_I8LE : H5T_STD_U8LE), describing);
  check(H5Tset_precision(type, 8 * itemsize(dtype)), describing);
  return type;
}

std::string member_name(hid_t type, unsigned member) {
  const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, member),
                                                      H5free_memory);
  return name ? name.get() : "";
}

Element unreadable(std::string description) {
  return {.kind = Kind::unreadable, .description = std::move(description)};
}

Element integer_element(hid_t type, Index size) {
  const bool is_signed = H5Tget_class(type) == H5T_INTEGER && H5Tget_sign(type) != H5T_SGN_NONE;
  const BitFormat::Bits digits{H5Tget_offset(type), static_cast<int>(H5Tget_precision(type))};
  if (size > 8 || digits.count < 1 || digits.lowest < 0 || digits.lowest + digits.count > 8 * size)
    return unreadable(formatted("integers of {} bits", digits.count));
  const auto dtype = find_dtype(is_signed ? DTypeKind::signed_integer : DTypeKind::unsigned_integer,
                                static_cast<Index>(std::bit_ceil<std::size_t>(size)));
  Element element = Element::number(dtype.value(), H5Tget_order(type) == H5T_ORDER_BE);
  element.is_bitfield = H5Tget_class(type) == H5T_BITFIELD;
  if (digits.count < 8 * element.size) {
    element.bits = {digits};
    element.description = formatted("{}-bit integers", digits.count);
  }
  return element;
}

/// float16 and bfloat16 have one size, so only the fields tell a float's format.
Element float_element(hid_t type, Index size) {
  std::array<std::size_t, 5> fields{};
  check(H5Tget_fields(type, fields.data(), &fields[1], &fields[2], &fields[3], &fields[4]),
        describing);
  const auto field = [&](int index) { return static_cast<int>(fields[index]); };
  const BitFormat bits{
      {field(3), field(4)}, {field(1), field(2)}, field(0), static_cast<int>(H5Tget_ebias(type))};
  const H5T_order_t order = H5Tget_order(type);
  if (size > 8) return unreadable("long doubles");
  const int highest_bit = std::max({field(0) + 1, field(1) + field(2), field(3) + field(4)});
  if (order == H5T_ORDER_VAX || H5Tget_norm(type) != H5T_NORM_IMPLIED || highest_bit > 8 * size ||
      bits.exponent.count < 1 || bits.exponent.count > 11 || bits.digits.count > 52) {
    return unreadable(formatted("{}-bit floats of a special format", H5Tget_precision(type)));
  }
  for (const DTypeInfo& info : number_dtypes) {
    if (info.kind == DTypeKind::real && itemsize(info.dtype) == size &&
        format_of(info.dtype) == bits)
      return Element::number(info.dtype, order == H5T_ORDER_BE);
  }
  if (bits == wide_float8_format && size == 2)
    return {.dtype = DType::float8_e4m3fn, .big_endian = order == H5T_ORDER_BE, .bits = bits};
  const bool fits_float32 =
      bits.digits.count <= 23 && bits.bias <= 127 && (1 << bits.exponent.count) - bits.bias <= 129;
  Element element =
      Element::number(fits_float32 ? DType::float32 : DType::float64, order == H5T_ORDER_BE);
  element.bits = bits;
  element.description = formatted("{}-bit floats", H5Tget_precision(type));
  return element;
}

/// h5py's bool is an enum of FALSE and TRUE. Other enums read as their integers.
Element enum_element(hid_t type, Index size) {
  const int count = H5Tget_nmembers(type);
  if (size == 1 && count == 2) {
    std::array<std::int8_t, 2> values{-1, -1};
    H5Tenum_valueof(type, "FALSE", values.data());
    H5Tenum_valueof(type, "TRUE", &values[1]);
    if (values[0] == 0 && values[1] == 1) return Element::number(DType::boolean);
  }
  Element element = element_of(Handle(H5Tget_super(type), describing));
  if (element.kind != Kind::number || size > 8) return element;
  std::vector<std::string> labels;
  element.enum_labels = enum_labels(type);
  labels.reserve(element.enum_labels.size());
  for (const auto& [name, value] : element.enum_labels)
    labels.push_back(formatted("{}={}", name, value));
  element.description = "an enum of " + some_names(labels);
  return element;
}

Element string_element(hid_t type) {
  const H5T_str_t padding = H5Tget_strpad(type);
  return {.kind = H5Tis_variable_str(type) > 0 ? Kind::text_pointer : Kind::bytes,
          .padding = padding == H5T_STR_NULLTERM   ? Element::Padding::terminator
                     : padding == H5T_STR_SPACEPAD ? Element::Padding::spaces
                                                   : Element::Padding::nulls,
          .declares_utf8 = H5Tget_cset(type) == H5T_CSET_UTF8};
}

std::optional<Element> as_complex(const std::vector<Element>& parts, Index size) {
  if (parts.size() != 2) return std::nullopt;
  const Element& real = parts[0];
  const Element& imag = parts[1];
  const std::string names = real.name + " " + imag.name;
  const auto dtype = find_dtype(DTypeKind::complex, size);
  const bool matches = (names == "r i" || names == "real imag") && dtype && real.is_plain() &&
                       imag.is_plain() && real.dtype == real_part_of(*dtype) &&
                       imag.dtype == real.dtype && real.big_endian == imag.big_endian &&
                       real.offset == 0;
  return matches ? std::optional(Element::number(*dtype, real.big_endian)) : std::nullopt;
}

Element compound_element(hid_t type, Index size) {
  const Element record = record_of(type);
  return as_complex(record.fields, size).value_or(record);
}

#if H5_VERS_MAJOR >= 2
/// HDF5 2's own complex type has the layout of NumPy's. Other widths read as a record of the parts.
Element complex_element(hid_t type, Index size) {
  Element real = element_of(Handle(H5Tget_super(type), describing));
  Element imag = real;
  real.name = "r";
  imag.name = "i";
  imag.offset = real.size;
  if (2 * real.size != size) return unreadable("damaged complex numbers");
  const Element record{.kind = Kind::record, .fields = {real, imag}};
  return as_complex(record.fields, size).value_or(record);
}
#endif

Element opaque_element(hid_t type, Index size) {
  const std::unique_ptr<char, herr_t (*)(void*)> own(
      H5Tget_class(type) == H5T_OPAQUE ? H5Tget_tag(type) : nullptr, H5free_memory);
  const std::string_view tag = own ? own.get() : "";
  const std::string_view code = tag.starts_with(numpy_tag) ? tag.substr(numpy_tag.size()) : "";
  const std::optional<DType> dtype = find_dtype(code.substr(code.starts_with('>') ? 1 : 0));
  return dtype && is_time(*dtype) && size == itemsize(*dtype)
             ? Element::number(*dtype, code.starts_with('>'))
             : unreadable("opaque elements");
}

Element array_element(hid_t type) {
  std::vector<hsize_t> lengths(check(H5Tget_array_ndims(type), describing));
  check(H5Tget_array_dims2(type, lengths.data()), describing);
  Element element = element_of(Handle(H5Tget_super(type), describing));
  element.shape.insert(element.shape.begin(), lengths.begin(), lengths.end());
  return element;
}

Element element_by_class(hid_t type, Index size) {
  switch (H5Tget_class(type)) {
    case H5T_INTEGER:
    case H5T_BITFIELD: return integer_element(type, size);
    case H5T_FLOAT: return float_element(type, size);
    case H5T_ENUM: return enum_element(type, size);
    case H5T_STRING: return string_element(type);
    case H5T_COMPOUND: return compound_element(type, size);
#if H5_VERS_MAJOR >= 2
    case H5T_COMPLEX: return complex_element(type, size);
#endif
    case H5T_VLEN: return unreadable("lists of varying length");
    case H5T_REFERENCE: return unreadable("references");
    default: return opaque_element(type, size);
  }
}

Handle item_type(const Element& element) {
  if (!element.enum_labels.empty()) return enum_type(element.dtype, element.enum_labels);
  if (element.kind == Kind::number) return file_type(element.dtype);
  if (element.kind == Kind::record) {
    Handle type(H5Tcreate(H5T_COMPOUND, element.size), describing);
    for (const Element& field : element.fields)
      check(H5Tinsert(type, field.name.c_str(), field.offset, file_type(field)), describing);
    return type;
  }
  Handle type(H5Tcopy(H5T_C_S1), describing);
  check(H5Tset_size(type, element.kind == Kind::bytes ? element.size : H5T_VARIABLE), describing);
  if (element.kind == Kind::bytes) check(H5Tset_strpad(type, H5T_STR_NULLPAD), describing);
  check(H5Tset_cset(type, element.declares_utf8 ? H5T_CSET_UTF8 : H5T_CSET_ASCII), describing);
  return type;
}

}  // namespace

EnumLabels enum_labels(hid_t type) {
  const Element base = element_of(Handle(H5Tget_super(type), describing));
  const DType wide =
      kind_of(base.dtype) == DTypeKind::signed_integer ? DType::int64 : DType::uint64;
  EnumLabels labels;
  for (int member = 0; member < H5Tget_nmembers(type); ++member) {
    std::array<std::byte, 8> bytes{};
    check(H5Tget_member_value(type, member, bytes.data()), describing);
    std::int64_t value = 0;
    BitFormat{{0, static_cast<int>(8 * base.size)}}.decode(
        {bytes.data(), base.size, base.big_endian}, 1, wide, reinterpret_cast<std::byte*>(&value));
    labels.emplace_back(member_name(type, member), value);
  }
  return labels;
}

Handle enum_type(DType dtype, const EnumLabels& labels) {
  Handle type(H5Tenum_create(integer_type(dtype)), describing);
  for (const auto& [name, value] : labels)
    check(H5Tenum_insert(type, name.c_str(), &value), describing);
  return type;
}

Handle float_type(const BitFormat& format) {
  Handle type(H5Tcopy(H5T_IEEE_F32LE), describing);
  check(H5Tset_fields(type, format.sign_bit, format.exponent.lowest, format.exponent.count,
                      format.digits.lowest, format.digits.count),
        describing);
  check(H5Tset_size(type, (format.sign_bit + 1) / 8), describing);
  check(H5Tset_ebias(type, format.bias), describing);
  return type;
}

Element record_of(hid_t compound) {
  Element record{.kind = Kind::record, .size = static_cast<Index>(H5Tget_size(compound))};
  for (int member = 0; member < check(H5Tget_nmembers(compound), describing); ++member) {
    Element field = element_of(Handle(H5Tget_member_type(compound, member), describing));
    field.name = member_name(compound, member);
    field.offset = static_cast<Index>(H5Tget_member_offset(compound, member));
    if (field.offset < 0 || field.offset > record.size - field.total_size())
      return unreadable("damaged records");
    record.fields.push_back(std::move(field));
  }
  return record;
}

Element element_of(hid_t type) {
  if (H5Tget_class(type) == H5T_ARRAY) return array_element(type);
  const auto size = static_cast<Index>(H5Tget_size(type));
  Element element = element_by_class(type, size);
  element.size = size;
  return element;
}

Handle file_type(const Element& element) {
  Handle type = item_type(element);
  if (element.shape.empty()) return type;
  const std::vector<hsize_t> lengths(element.shape.begin(), element.shape.end());
  return {H5Tarray_create2(type, lengths.size(), lengths.data()), describing};
}

Handle file_type(DType dtype) {
  if (is_integer(dtype)) return integer_type(dtype);
  if (kind_of(dtype) == DTypeKind::real) return real_type(dtype);
  if (is_time(dtype)) {
    Handle type(H5Tcreate(H5T_OPAQUE, itemsize(dtype)), describing);
    check(H5Tset_tag(type, formatted("{}<{}", numpy_tag, code_of(dtype)).c_str()), describing);
    return type;
  }
  if (dtype == DType::boolean) return enum_type(DType::int8, {{"FALSE", 0}, {"TRUE", 1}});
  const Handle part = real_type(real_part_of(dtype));
  Handle type(H5Tcreate(H5T_COMPOUND, itemsize(dtype)), describing);
  check(H5Tinsert(type, "r", 0, part), describing);
  check(H5Tinsert(type, "i", itemsize(dtype) / 2, part), describing);
  return type;
}

}  // namespace ndc::io::hdf5
