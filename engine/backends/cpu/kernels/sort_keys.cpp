#include <limits>

#include "engine/backends/cpu/kernels/declarations.h"
#include "engine/ops/simd/key_coding.h"

namespace ndc::cpu::NDC_ISA {
namespace {

template <class From, auto Convert>
Fault convert(const std::byte* const* operands, std::byte* result, Index count) {
  const From* x = elements<From>(operands[0]);
  auto* out = elements<decltype(Convert(*x))>(result);
#pragma omp simd
  for (Index index = 0; index < count; ++index) out[index] = Convert(x[index]);
  return Fault::none;
}

/// Batcher's merge exchange (Knuth's algorithm 5.2.2M), with a whole row for each element.
template <class Key>
void sort_strip(Key* strip, Index length) {
  constexpr Index width = sorting_strip_bytes / sizeof(Key);
  const auto exchange = [](Key* __restrict low, Key* __restrict high) {
#pragma omp simd
    for (Index column = 0; column < width; ++column) {
      const Key x = low[column];
      const Key y = high[column];
      low[column] = y < x ? y : x;
      high[column] = y < x ? x : y;
    }
  };
  Index top = 1;
  while (2 * top < length) top *= 2;
  for (Index run = top; run > 0; run /= 2) {
    for (Index reach = 2 * top; reach > run; reach /= 2) {
      const bool is_first = reach > top;
      const Index distance = is_first ? run : reach - run;
      // Every other run of positions is paired with those that lie `distance` further on.
      for (Index row = is_first ? 0 : run; row + distance < length;) {
        exchange(strip + row * width, strip + (row + distance) * width);
        row += ((row + 1) & (run - 1)) == 0 ? run + 1 : 1;
      }
    }
  }
}

}  // namespace

Kernel from_keys_kernel(DType dtype) {
  return visit_type(Sortables{}, dtype, []<class T>() -> Kernel {
    return convert<typename KeyCoding<T>::Key, KeyCoding<T>::bits_of>;
  });
}

void sort_columns(DType dtype, std::byte* strip, Index length) {
  visit_type(Types<std::uint16_t, std::uint32_t, std::uint64_t>{}, dtype,
             [&]<class Key>() { sort_strip(elements<Key>(strip), length); });
}

}  // namespace ndc::cpu::NDC_ISA
