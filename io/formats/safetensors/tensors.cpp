#include "io/formats/safetensors/tensors.h"

#include <cmath>
#include <limits>

#include "engine/base/number.h"
#include "engine/storage/file_array.h"
#include "engine/storage/groups/encoding.h"
#include "io/codecs/bit_format.h"

namespace ndc::io::safetensors {
namespace {

/// A float of the format that is no dtype of ndc's. Of one without a bias, the format does not say
/// how the bits are packed.
struct OtherFloat {
  std::string_view code;
  Index bits;
  int exponent_bits = 0;
  int bias = 0;

  double value_of(int byte) const {
    const int mantissa_bits = 7 - exponent_bits;
    const bool is_unsigned = mantissa_bits < 0;
    if (byte == (is_unsigned ? 0xff : 0x80)) return std::numeric_limits<double>::quiet_NaN();
    if (is_unsigned) return std::ldexp(1, byte - bias);
    const int exponent = (byte & 0x7f) >> mantissa_bits;
    const int mantissa = byte % (1 << mantissa_bits) + (exponent > 0 ? 1 << mantissa_bits : 0);
    return std::ldexp(byte < 0x80 ? mantissa : -mantissa,
                      std::max(exponent, 1) - bias - mantissa_bits);
  }
};

constexpr std::array other_floats = std::to_array<OtherFloat>({{"F8_E8M0", 8, 8, 127},
                                                               {"F8_E4M3FNUZ", 8, 4, 8},
                                                               {"F8_E5M2FNUZ", 8, 5, 16},
                                                               {"F6_E2M3", 6},
                                                               {"F6_E3M2", 6},
                                                               {"F4", 4}});

std::optional<DType> dtype_of_code(const std::string& code) {
  for (const DTypeInfo& info : number_dtypes) {
    if (!code.empty() && dtype_code(info.dtype) == code) return info.dtype;
  }
  return std::nullopt;
}

/// They read as float32 if their bits are known, and a copy of the whole takes the stored bytes.
SourcePtr open_other_floats(const Tensor& tensor, const SourcePtr& bytes) {
  const auto* const type = std::ranges::find(other_floats, tensor.dtype, &OtherFloat::code);
  const bool is_readable = type != other_floats.end() && type->bias > 0;
  std::array<float, 256> values{};
  for (int byte = 0; byte < 256 && is_readable; ++byte)
    values[byte] = static_cast<float>(type->value_of(byte));
  const std::string problem =
      is_readable ? "" : formatted("ndc can copy {} to safetensors, but not read it", tensor.dtype);
  const ArrayType floats{DType::float32, tensor.shape};
  const auto read = [=](const Region& region, std::byte* out) {
    if (!is_readable) throw Error("{}: {}", bytes->describe(), problem);
    // The codes are widened from the last, so that each is read before it is overwritten.
    bytes->read(region, out);
    for (Index index = element_count(shape_of(region)); index-- > 0;)
      reinterpret_cast<float*>(out)[index] = values[std::to_integer<int>(out[index])];
  };
  Metadata metadata{
      .encoding = shared(
          Encoding{std::make_shared<ElementEncoding>(ElementEncoding{
                       .kind = ElementEncoding::Kind::other_float,
                       .stored_type = tensor.dtype,
                       .rounds = true,
                       .packed_shape = is_readable ? std::nullopt : std::optional(tensor.shape)}),
                   bytes}),
      .stored_as = tensor.dtype,
      .problem = problem};
  return std::get<SourcePtr>(
      with_metadata(function_source(floats, Layout::dense(floats, c_order(floats.ndim())),
                                    bytes->cost(), bytes->describe(), read),
                    [metadata] { return metadata; }));
}

}  // namespace

std::string dtype_code(DType dtype) {
  if (dtype == DType::boolean) return "BOOL";
  if (dtype == DType::bfloat16) return "BF16";
  if (dtype == DType::float8_e4m3fn) return "F8_E4M3";
  if (dtype == DType::float8_e5m2) return "F8_E5M2";
  if (dtype == DType::complex128 || !is_number(dtype)) return "";
  return formatted("{}{}", static_cast<char>(std::toupper(kind_letter(dtype))),
                   8 * itemsize(dtype));
}

Index bits_of_code(const std::string& code) {
  if (const std::optional<DType> dtype = dtype_of_code(code)) return 8 * itemsize(*dtype);
  const auto* const other = std::ranges::find(other_floats, code, &OtherFloat::code);
  return other != other_floats.end() ? other->bits : 0;
}

Member open_tensor(const Tensor& tensor) {
  const std::string address = tensor.file->name() + ":" + tensor.name;
  const std::optional<DType> dtype = dtype_of_code(tensor.dtype);
  ArrayType type{dtype.value_or(DType::float32), tensor.shape};
  type.validate();
  const Index bits = bits_of_code(tensor.dtype);
  if (bits > 0 && Int128{type.size()} * bits != Int128{tensor.size} * 8) {
    throw Error("{} is damaged: {} {} takes {} bytes, but it has {}", address, tensor.dtype,
                tensor.shape, (Int128{type.size()} * bits + 7) / 8, tensor.size);
  }
  if (!dtype) type = {DType::uint8, bits == 8 ? tensor.shape : Shape{tensor.size}};
  const SourcePtr stored =
      std::make_shared<FileSource>(FileExtent{tensor.file, tensor.offset, type, address});
  return dtype ? stored : open_other_floats(tensor, stored);
}

GroupPtr open_tensors(const std::string& name, const Header& header) {
  Listing listing{name + ":"};
  for (const Tensor& tensor : header.tensors)
    listing.members.emplace_back(tensor.name, [tensor] { return open_tensor(tensor); });
  Listing attributes{"the attributes of " + name};
  for (const auto& entry : header.metadata) {
    attributes.members.emplace_back(
        entry.first, [entry] { return text_in_memory(entry.first, {}, {entry.second}); });
  }
  listing.metadata = [group = listed_group(std::move(attributes))] { return Metadata{group}; };
  return listed_group(std::move(listing));
}

}  // namespace ndc::io::safetensors
