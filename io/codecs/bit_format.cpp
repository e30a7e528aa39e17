#include "io/codecs/bit_format.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "engine/base/error.h"
#include "engine/storage/scratch.h"

namespace ndc::io {
namespace {

using Word = std::uint64_t;

Word word_at(const StoredNumbers& stored, Index index) {
  Word word = 0;
  std::memcpy(&word, stored.data + index * stored.size, stored.size);
  return stored.big_endian ? __builtin_bswap64(word) >> (64 - 8 * stored.size) : word;
}

Word bits_of(Word word, BitFormat::Bits bits) {
  return bits.count == 0 ? 0 : word >> bits.lowest << (64 - bits.count) >> (64 - bits.count);
}

double magnitude_of(const BitFormat& format, Word word) {
  const Word mantissa = bits_of(word, format.digits);
  const Word exponent = bits_of(word, format.exponent);
  if (exponent == bits_of(~Word{0}, format.exponent)) {
    if (format.has_infinity && mantissa == 0) return std::numeric_limits<double>::infinity();
    if (format.has_infinity || mantissa == bits_of(~Word{0}, format.digits))
      return std::numeric_limits<double>::quiet_NaN();
  }
  const Word leading_one = exponent == 0 ? 0 : Word{1} << format.digits.count;
  return std::ldexp(static_cast<double>(leading_one | mantissa),
                    std::max(static_cast<int>(exponent), 1) - format.bias - format.digits.count);
}

constexpr Word float8_nan = 0x7f;
constexpr Word wide_float8_nan = 0xff;

void narrow_float8(const StoredNumbers& stored, Index count, std::byte* out) {
  for (Index index = 0; index < count; ++index) {
    const Word word = word_at(stored, index);
    const Word size = word & 0xff;
    if (size >= float8_nan && size != wide_float8_nan)
      throw Error("a file has a float that is too large for float8_e4m3fn, whose type it has");
    out[index] = static_cast<std::byte>((word >> 8 & 0x80) | std::min(size, float8_nan));
  }
}

}  // namespace

void widen_float8(const std::byte* codes, Index count, std::byte* out) {
  for (const std::byte code : std::span(codes, count)) {
    const std::byte size = code & std::byte{float8_nan};
    *out++ = size == std::byte{float8_nan} ? std::byte{wide_float8_nan} : size;
    *out++ = code & std::byte{0x80};
  }
}

SourcePtr decoded_floats(const SourcePtr& stored) {
  const BitFormat format = format_of(stored->type().dtype);
  const Index size = itemsize(stored->type().dtype);
  ReadCost cost = stored->cost();
  cost.per_element += size;
  return function_source({DType::float32, stored->type().shape}, stored->layout(), cost,
                         stored->describe(), [=](const Region& region, std::byte* out) {
                           const Index count = element_count(shape_of(region));
                           ScratchFrame frame;
                           std::byte* const words = frame.take(size * count);
                           stored->read(region, words);
                           format.decode({words, size, false}, count, DType::float32, out);
                         });
}

void BitFormat::decode(const StoredNumbers& stored, Index count, DType dtype,
                       std::byte* out) const {
  if (dtype == DType::float8_e4m3fn) return narrow_float8(stored, count, out);
  const Index size = itemsize(dtype);
  for (Index index = 0; index < count; ++index, out += size) {
    const Word word = word_at(stored, index);
    if (is_integer(dtype)) {
      Word value = bits_of(word, digits);
      const Word sign = bits_of(~Word{0}, {0, digits.count}) / 2 + 1;
      if (kind_of(dtype) == DTypeKind::signed_integer) value = (value ^ sign) - sign;
      std::memcpy(out, &value, size);
      continue;
    }
    const double value =
        std::copysign(magnitude_of(*this, word), (word >> sign_bit & 1) != 0 ? -1 : 1);
    const auto narrow = static_cast<float>(value);
    std::memcpy(out, dtype == DType::float32 ? static_cast<const void*>(&narrow) : &value, size);
  }
}

}  // namespace ndc::io
