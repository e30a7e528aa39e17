#include "io/codecs/small_floats.h"

#include <algorithm>

#include <cstring>

namespace ndc::io {
namespace {

std::uint32_t float_bits_at(const std::byte* elements, Index index) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, elements + index * sizeof bits, sizeof bits);
  return bits;
}

}  // namespace

const SmallFloat& small_float_named(std::string_view name) {
  return *std::ranges::find(small_floats, name, &SmallFloat::name);
}

// Only values that were read in a format are encoded in it, so nothing needs rounding.
ElementEncodingPtr encoding_of(const SmallFloat& type) {
  ElementEncoding encoding{.kind = ElementEncoding::Kind::small_float,
                           .dtype = type.bits_dtype,
                           .stored_type = std::string(type.name),
                           .rounds = true};
  if (type.format == bfloat16_format) {
    encoding.encode = [](const std::byte* elements, Index count, std::byte* out) {
      for (Index index = 0; index < count; ++index) {
        const auto half = static_cast<std::uint16_t>(float_bits_at(elements, index) >> 16);
        std::memcpy(out + index * sizeof half, &half, sizeof half);
      }
    };
    return std::make_shared<ElementEncoding>(std::move(encoding));
  }
  // The sign, the exponent and three more bits of a float32 tell which float8 it is.
  constexpr int unused_bits = 20;
  std::vector<std::byte> codes(1 << (32 - unused_bits));
  for (int number = 0; number < 256; ++number) {
    const auto code = static_cast<std::byte>(number);
    std::array<std::byte, sizeof(float)> value{};
    type.format.decode({&code, 1, false}, 1, DType::float32, value.data());
    codes[float_bits_at(value.data(), 0) >> unused_bits] = code;
  }
  encoding.encode = [codes](const std::byte* elements, Index count, std::byte* out) {
    for (Index index = 0; index < count; ++index)
      out[index] = codes[float_bits_at(elements, index) >> unused_bits];
  };
  return std::make_shared<ElementEncoding>(std::move(encoding));
}

SourcePtr small_floats_in(const SourcePtr& bits, std::string_view name) {
  const SmallFloat& type = small_float_named(name);
  return std::get<SourcePtr>(with_metadata(decoded_floats(bits, type.format), [bits, &type] {
    return Metadata{.encoding = shared(Encoding{encoding_of(type), bits}),
                    .stored_as = std::string(type.name)};
  }));
}

}  // namespace ndc::io
