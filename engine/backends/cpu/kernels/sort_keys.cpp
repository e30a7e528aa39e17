#include <limits>

#include "engine/ops/simd/elements.h"

namespace ndc::NDC_ISA {
namespace {

using Reals = Join<Bools, Integers, Floats>;

/// The bits of a T, and the unsigned key that sorts as they do.
template <class T>
struct Coding {
  using Bits = FlagFor<T>;
  using Key = std::conditional_t<sizeof(T) == 1, std::uint16_t, Bits>;

  static constexpr bool is_float = std::floating_point<Computed<T>>;
  static constexpr Bits sign = Bits{1} << (8 * sizeof(T) - 1);
  static constexpr Bits offset = std::signed_integral<T> ? sign : 0;

  /// Also how many NaNs have each sign. Subtracting it takes the negative ones from the bottom of
  /// the order round to the top.
  static constexpr Bits fraction = (Bits{1} << (sizeof(T) == 8   ? 52
                                                : sizeof(T) == 4 ? 23
                                                : sizeof(T) == 2 ? 10
                                                                 : 0)) -
                                   1;

  static Key key_of(Bits x) {
    if constexpr (is_float) {
      return static_cast<Bits>(((x & sign) != 0 ? ~x : x | sign) - fraction);
    } else {
      return static_cast<Bits>(x ^ offset);
    }
  }

  static Key shared_key_of(Bits x) {
    constexpr auto infinity = static_cast<Bits>(sign - 1 - fraction);
    const auto size = static_cast<Bits>(x & (sign - 1));
    const Bits usual = size > infinity ? infinity + 1 : size == 0 ? 0 : x;
    return key_of(is_float ? usual : x);
  }

  static Bits bits_of(Key key) {
    if constexpr (is_float) {
      const auto x = static_cast<Bits>(key + fraction);
      return (x & sign) != 0 ? x ^ sign : ~x;
    } else {
      return static_cast<Bits>(key ^ offset);
    }
  }
};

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

Kernel to_keys_kernel(DType dtype, bool equals_share_keys) {
  return visit_type(Reals{}, dtype, [=]<class T>() -> Kernel {
    using Bits = typename Coding<T>::Bits;
    return equals_share_keys ? convert<Bits, Coding<T>::shared_key_of>
                             : convert<Bits, Coding<T>::key_of>;
  });
}

Kernel from_keys_kernel(DType dtype) {
  return visit_type(Reals{}, dtype, []<class T>() -> Kernel {
    return convert<typename Coding<T>::Key, Coding<T>::bits_of>;
  });
}

void sort_columns(DType dtype, std::byte* strip, Index length) {
  visit_type(Types<std::uint16_t, std::uint32_t, std::uint64_t>{}, dtype,
             [&]<class Key>() { sort_strip(elements<Key>(strip), length); });
}

}  // namespace ndc::NDC_ISA
