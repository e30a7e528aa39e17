#include "io/hdf5/types.h"

#include <array>
#include <memory>
#include <optional>

namespace ndc::hdf5 {
namespace {

constexpr std::string_view describing = "describe an HDF5 type";

Handle real_type(DType dtype) {
  Handle type(H5Tcopy(dtype == DType::float64 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE), describing);
  if (dtype == DType::float16) {
    check(H5Tset_fields(type, 15, 10, 5, 0, 10), describing);
    check(H5Tset_size(type, 2), describing);
    check(H5Tset_ebias(type, 15), describing);
  }
  return type;
}

Handle integer_type(DType dtype) {
  const bool is_signed = kind_of(dtype) == NumberKind::signed_integer;
  Handle type(H5Tcopy(is_signed ? H5T_STD_I8LE : H5T_STD_U8LE), describing);
  check(H5Tset_precision(type, 8 * itemsize(dtype)), describing);
  return type;
}

std::string member_name(hid_t type, unsigned member) {
  const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, member),
                                                      H5free_memory);
  return name ? name.get() : "";
}

/// Comparing with the standard type tells float16 from bfloat16, and catches n-bit integers.
std::optional<Encoding> plain_encoding(hid_t type, NumberKind kind) {
  const std::optional<DType> dtype = find_dtype(kind, static_cast<Index>(H5Tget_size(type)));
  if (!dtype) return std::nullopt;
  const bool big_endian = H5Tget_order(type) == H5T_ORDER_BE;
  const Handle standard = file_type(*dtype);
  if (big_endian) check(H5Tset_order(standard, H5T_ORDER_BE), describing);
  if (H5Tequal(type, standard) <= 0) return std::nullopt;
  return Encoding{*dtype, big_endian};
}

std::optional<Encoding> number_encoding(hid_t type) {
  if (H5Tget_class(type) == H5T_FLOAT) return plain_encoding(type, NumberKind::real);
  if (H5Tget_class(type) != H5T_INTEGER) return std::nullopt;
  return plain_encoding(type, H5Tget_sign(type) == H5T_SGN_NONE ? NumberKind::unsigned_integer
                                                                : NumberKind::signed_integer);
}

/// h5py's bool is an enum of FALSE and TRUE. Other enums read as their integers.
std::optional<Encoding> enum_encoding(hid_t type) {
  if (H5Tget_size(type) == 1 && H5Tget_nmembers(type) == 2) {
    std::array<std::int8_t, 2> values{-1, -1};
    H5Tenum_valueof(type, "FALSE", values.data());
    H5Tenum_valueof(type, "TRUE", &values[1]);
    if (values[0] == 0 && values[1] == 1) return Encoding{DType::boolean};
  }
  return number_encoding(Handle(H5Tget_super(type), describing));
}

std::optional<Encoding> complex_encoding(hid_t type) {
  if (H5Tget_nmembers(type) != 2) return std::nullopt;
  const std::string names = member_name(type, 0) + " " + member_name(type, 1);
  const Handle real(H5Tget_member_type(type, 0), describing);
  const Handle imag(H5Tget_member_type(type, 1), describing);
  const std::optional<Encoding> part = number_encoding(real);
  const std::size_t size = H5Tget_size(real);
  if ((names != "r i" && names != "real imag") || !part || !is_inexact(part->dtype) ||
      H5Tequal(real, imag) <= 0 || H5Tget_member_offset(type, 0) != 0 ||
      H5Tget_size(type) != 2 * size) {
    return std::nullopt;
  }
  const auto dtype = find_dtype(NumberKind::complex, static_cast<Index>(2 * size));
  return dtype ? std::optional<Encoding>({*dtype, part->big_endian}) : std::nullopt;
}

std::string element_description(hid_t type) {
  switch (H5Tget_class(type)) {
    case H5T_STRING: return "text";
    case H5T_COMPOUND: return "compound records";
    case H5T_VLEN: return "variable-length elements";
    case H5T_ARRAY: return "array-typed elements";
    case H5T_BITFIELD: return "bitfields";
    case H5T_REFERENCE: return "references";
    case H5T_INTEGER:
      return formatted("integers of {} bits in {} bytes", H5Tget_precision(type),
                       H5Tget_size(type));
    case H5T_FLOAT: return formatted("{}-bit floats of a special format", H5Tget_precision(type));
    default: return "opaque elements";
  }
}

}  // namespace

Encoding encoding_of(hid_t type, const std::string& address) {
  const H5T_class_t kind = H5Tget_class(type);
  const std::optional<Encoding> encoding = kind == H5T_ENUM       ? enum_encoding(type)
                                           : kind == H5T_COMPOUND ? complex_encoding(type)
                                                                  : number_encoding(type);
  if (encoding) return *encoding;
  throw Error("{} holds {}, which ndc does not read", address, element_description(type));
}

Handle file_type(DType dtype) {
  if (is_integer(dtype)) return integer_type(dtype);
  if (kind_of(dtype) == NumberKind::real) return real_type(dtype);
  if (dtype == DType::boolean) {
    Handle type(H5Tenum_create(H5T_STD_I8LE), describing);
    constexpr std::array<std::int8_t, 2> values{0, 1};
    check(H5Tenum_insert(type, "FALSE", values.data()), describing);
    check(H5Tenum_insert(type, "TRUE", &values[1]), describing);
    return type;
  }
  const Handle part = real_type(real_part_of(dtype));
  Handle type(H5Tcreate(H5T_COMPOUND, itemsize(dtype)), describing);
  check(H5Tinsert(type, "r", 0, part), describing);
  check(H5Tinsert(type, "i", itemsize(dtype) / 2, part), describing);
  return type;
}

}  // namespace ndc::hdf5
