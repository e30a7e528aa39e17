#include "io/codecs/shuffles.h"

#include <algorithm>
#include <cstdint>

namespace ndc::io {
namespace {

/// With a constant size, the compiler turns this into vector shuffles. A `Size` of 0 means `size`.
template <bool IntoPlanes, std::size_t Size>
void rearrange(const std::byte* from, std::byte* to, std::size_t count, std::size_t size) {
  if constexpr (Size > 0) size = Size;
#pragma omp simd
  for (std::size_t index = 0; index < count; ++index) {
#pragma GCC unroll 16
    for (std::size_t byte = 0; byte < size; ++byte) {
      const std::size_t in_item = index * size + byte;
      const std::size_t in_plane = byte * count + index;
      to[IntoPlanes ? in_plane : in_item] = from[IntoPlanes ? in_item : in_plane];
    }
  }
}

template <bool IntoPlanes>
std::size_t rearranged(Bytes data, std::span<std::byte> out, CodecParameters parameters) {
  if (parameters.empty() || parameters[0] == 0 || data.size() > out.size()) return 0;
  const std::size_t size = parameters[0];
  const auto run = size == 1    ? rearrange<IntoPlanes, 1>
                   : size == 2  ? rearrange<IntoPlanes, 2>
                   : size == 4  ? rearrange<IntoPlanes, 4>
                   : size == 8  ? rearrange<IntoPlanes, 8>
                   : size == 16 ? rearrange<IntoPlanes, 16>
                                : rearrange<IntoPlanes, 0>;
  run(data.data(), out.data(), data.size() / size, size);
  const Bytes left_over = data.last(data.size() % size);
  std::copy(left_over.begin(), left_over.end(),
            out.subspan(data.size() - left_over.size()).begin());
  return data.size();
}

/// Transposes an 8 by 8 matrix of bits, by exchanging corners of 1, 2 and then 4 bits a side.
std::uint64_t transposed(std::uint64_t bits) {
  const auto exchange = [&](std::uint64_t corners, int distance) {
    const std::uint64_t differing = (bits ^ (bits >> distance)) & corners;
    bits ^= differing | (differing << distance);
  };
  exchange(0x00AA00AA00AA00AA, 7);
  exchange(0x0000CCCC0000CCCC, 14);
  exchange(0x00000000F0F0F0F0, 28);
  return bits;
}

}  // namespace

std::size_t shuffle_bytes(Bytes data, std::span<std::byte> out, CodecParameters parameters) {
  return rearranged<true>(data, out, parameters);
}

std::size_t unshuffle_bytes(Bytes data, std::span<std::byte> out, CodecParameters parameters) {
  return rearranged<false>(data, out, parameters);
}

void unshuffle_bits(Bytes block, std::size_t itemsize, std::byte* out) {
  const std::size_t plane_bytes = block.size() / itemsize / 8;
  for (std::size_t byte = 0; byte < itemsize; ++byte) {
    const std::byte* planes = block.data() + 8 * byte * plane_bytes;
    for (std::size_t eighth = 0; eighth < plane_bytes; ++eighth) {
      std::uint64_t bits = 0;
#pragma GCC unroll 8
      for (std::size_t bit = 0; bit < 8; ++bit)
        bits |= std::to_integer<std::uint64_t>(planes[bit * plane_bytes + eighth]) << (8 * bit);
      bits = transposed(bits);
#pragma GCC unroll 8
      for (std::size_t item = 0; item < 8; ++item)
        out[(8 * eighth + item) * itemsize + byte] = static_cast<std::byte>(bits >> (8 * item));
    }
  }
}

}  // namespace ndc::io
