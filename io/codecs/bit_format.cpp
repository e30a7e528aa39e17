#include "io/codecs/bit_format.h"

#include <cmath>
#include <cstring>
#include <limits>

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

/// It is the upper half of a float32.
void widen_bfloat16(const std::byte* data, Index count, std::byte* out) {
  for (Index index = 0; index < count; ++index) {
    std::uint16_t half = 0;
    std::memcpy(&half, data + index * sizeof half, sizeof half);
    const std::uint32_t whole = std::uint32_t{half} << 16;
    std::memcpy(out + index * sizeof whole, &whole, sizeof whole);
  }
}

}  // namespace

SourcePtr decoded_floats(const SourcePtr& stored, const BitFormat& format) {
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
  if (*this == bfloat16_format && stored.size == 2 && !stored.big_endian)
    return widen_bfloat16(stored.data, count, out);
  const Index size = itemsize(dtype);
  for (Index index = 0; index < count; ++index, out += size) {
    const Word word = word_at(stored, index);
    if (is_integer(dtype)) {
      Word value = bits_of(word, digits);
      const Word sign = bits_of(~Word{0}, {0, digits.count}) / 2 + 1;
      if (kind_of(dtype) == NumberKind::signed_integer) value = (value ^ sign) - sign;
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
