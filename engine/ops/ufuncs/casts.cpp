#include <cmath>
#include <limits>

#include "engine/ops/simd/small_floats.h"
#include "engine/ops/ufunc.h"

namespace ndc::ops::NDC_ISA {
namespace {

/// Out of range, C++ leaves this undefined. NumPy gives what x86 does, and so does this everywhere:
/// the lowest value of a 32- or 64-bit signed integer, then wrapped.
template <Integer To, std::floating_point From>
To truncated(From x) {
  if constexpr (std::same_as<To, std::uint64_t>) {
    constexpr From half_range = 0x1p63;
    if (x >= half_range) return truncated<std::int64_t>(x - half_range) ^ (To{1} << 63);
  }
  constexpr bool fits_int32 = sizeof(To) < 4 || std::same_as<To, std::int32_t>;
  using Signed = std::conditional_t<fits_int32, std::int32_t, std::int64_t>;
  constexpr auto lowest = static_cast<From>(std::numeric_limits<Signed>::min());
  return static_cast<To>(static_cast<Signed>(x > lowest && x < -lowest ? x : lowest));
}

template <class To, class From>
To converted(From x) {
  if constexpr (SmallFloat<From>) {
    return widened(x);
  } else if constexpr (SmallFloat<To>) {
    return narrowed<To>(x);
  } else if constexpr (std::same_as<To, bool>) {
    return x != From{};
  } else if constexpr (Complex<To> && !Complex<From>) {
    return {static_cast<typename To::value_type>(x), 0};
  } else if constexpr (Complex<From> && !Complex<To>) {
    return converted<To>(x.real());
  } else if constexpr (Integer<To> && std::floating_point<From>) {
    return truncated<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

/// A float that rounds to the same float16 as `x` does. Rounding to nearest twice can land on a
/// tie that `x` is not on; rounding to odd first cannot.
template <class From>
float on_the_way_to_half(From x) {
  if constexpr (std::same_as<From, Complex128>) {
    return on_the_way_to_half(x.real());
  } else if constexpr (std::same_as<From, double>) {
    constexpr std::uint64_t dropped = (std::uint64_t{1} << 29) - 1;
    auto bits = __builtin_bit_cast(std::uint64_t, x);
    bits = (bits | ((bits & dropped) + dropped)) & ~dropped;
    return static_cast<float>(__builtin_bit_cast(double, bits));
  } else {
    return converted<float>(x);
  }
}

/// Eigen's conversions of whole packets, which its `cast` expression does not reach.
template <class To, class From>
void convert_packets(const From* x, To* out, Index count) {
  Index done = 0;
#ifdef __F16C__
  namespace packets = Eigen::internal;
  using In = typename packets::find_best_packet<From, 8>::type;
  using Out = typename packets::find_best_packet<To, 8>::type;
  for (; done + 8 <= count; done += 8) {
    packets::pstoreu(out + done, packets::pcast<In, Out>(packets::ploadu<In>(x + done)));
  }
#endif
  for (; done < count; ++done) out[done] = static_cast<To>(x[done]);
}

/// As in ml_dtypes, which rounds a float64 twice, its floats convert by way of float32.
template <class T>
constexpr bool converts_by_float32 = is_ml_float(dtype_of<T>);

template <class From, class To>
constexpr bool is_one_step = (!SmallFloat<From> && !SmallFloat<To>) ||
                             (converts_by_float32<From> && std::same_as<To, float>) ||
                             (std::same_as<From, float> && converts_by_float32<To>);

template <class From, class To>
Fault cast(const std::byte* const* operands, std::byte* result, Index count) {
  const auto* x = elements<From>(operands[0]);
  auto* out = elements<To>(result);
  if constexpr (std::same_as<From, To>) {
    if (x != out) __builtin_memcpy(out, x, count * sizeof(To));
  } else if constexpr (is_one_step<From, To>) {
#pragma omp simd
    for (Index index = 0; index < count; ++index) out[index] = converted<To>(x[index]);
  } else if constexpr (converts_by_float32<From> || converts_by_float32<To>) {
    constexpr Index step = 256;
    std::array<float, step> floats;
    auto* const between = reinterpret_cast<std::byte*>(floats.data());
    for (Index done = 0; done < count; done += step) {
      const Index part = count - done < step ? count - done : step;
      const auto* const first = reinterpret_cast<const std::byte*>(x + done);
      cast<From, float>(&first, between, part);
      cast<float, To>(&between, reinterpret_cast<std::byte*>(out + done), part);
    }
  } else {
    constexpr Index step = 256;
    std::array<float, step> floats;
    for (Index done = 0; done < count; done += step, x += step, out += step) {
      const Index part = count - done < step ? count - done : step;
      if constexpr (std::same_as<From, Half>) {
        convert_packets(reinterpret_cast<const Eigen::half*>(x), floats.data(), part);
        for (Index index = 0; index < part; ++index) out[index] = converted<To>(floats[index]);
      } else {
        for (Index index = 0; index < part; ++index) floats[index] = on_the_way_to_half(x[index]);
        convert_packets(floats.data(), reinterpret_cast<Eigen::half*>(out), part);
      }
    }
  }
  return Fault::none;
}

/// Whether To cannot hold `x`, its fraction aside.
template <Integer To, class From>
bool is_out_of_range(From x) {
  using Limits = std::numeric_limits<To>;
  if constexpr (Integer<From>) {
    return std::cmp_less(x, Limits::min()) | std::cmp_greater(x, Limits::max());
  } else {
    constexpr auto lowest = static_cast<From>(Limits::min());
    constexpr From end = 2 * static_cast<From>(To{1} << (Limits::digits - 1));
    return !(((x >= lowest) | (x > lowest - 1)) & (x < end));
  }
}

/// Whether a finite value can become infinite, or NaN where there is no infinity.
template <class From, class To>
consteval bool can_overflow() {
  if constexpr (Integer<To> || std::same_as<To, bool>) {
    return false;
  } else if constexpr (Integer<From>) {
    return std::numeric_limits<From>::digits >= info_of(dtype_of<To>).max_exponent;
  } else {
    constexpr DTypeInfo from = info_of(dtype_of<From>);
    constexpr DTypeInfo to = info_of(dtype_of<To>);
    return from.max_exponent > to.max_exponent ||
           (from.max_exponent == to.max_exponent && from.digits > to.digits);
  }
}

template <class From, class To>
consteval bool can_lose_values() {
  if constexpr (can_overflow<From, To>()) {
    return true;
  } else if constexpr (Integer<From> && Integer<To>) {
    return !std::in_range<To>(std::numeric_limits<From>::min()) ||
           !std::in_range<To>(std::numeric_limits<From>::max());
  } else {
    return Integer<To> ? !std::same_as<From, bool>
                       : Complex<From> && !Complex<To> && !std::same_as<To, bool>;
  }
}

template <class From>
auto real_value_of(From x) {
  if constexpr (SmallFloat<From>) {
    return widened(x);
  } else if constexpr (Complex<From>) {
    return x.real();
  } else {
    return x;
  }
}

template <class To, class From>
bool rounds_to_infinity(From x) {
  using Real = std::conditional_t<std::same_as<From, double>, double, float>;
  // Halfway between the largest finite value and the next power of two.
  constexpr Real limit = [] {
    if constexpr (std::same_as<To, Half>) {
      return Real{65520};
    } else if constexpr (std::same_as<To, BFloat16>) {
      return Real{0x1.ffp127F};
    } else if constexpr (std::same_as<To, Float8E5M2>) {
      return Real{61440};
    } else if constexpr (std::same_as<To, Float8E4M3>) {
      return Real{0x1.d00002p8F};  // 464 itself rounds down.
    } else {
      return 0x1.ffffffp127;
    }
  }();
  constexpr Real largest = info_of(dtype_of<To>).has_infinity
                               ? std::numeric_limits<Real>::max()
                               : std::numeric_limits<Real>::infinity();
  const auto value = static_cast<Real>(x);
  const Real size = value < 0 ? -value : value;
  return (size >= limit) & (size <= largest);
}

template <class From, class To>
Fault checked_cast(const std::byte* const* operands, std::byte* result, Index count) {
  cast<From, To>(operands, result, count);
  const auto* x = elements<From>(operands[0]);
  const auto any = [&](auto test) {
    FlagFor<From> found = 0;
    for (Index index = 0; index < count; ++index) found |= test(x[index]) ? 1 : 0;
    return found != 0;
  };
  if constexpr (Complex<From> && !Complex<To>) {
    if (any([](From value) { return value.imag() != 0; })) return Fault::lost_imaginary_part;
  }
  if constexpr (Integer<To>) {
    if (any([](From value) { return is_out_of_range<To>(real_value_of(value)); })) {
      return any([](From value) { return is_nan(real_value_of(value)); }) ? Fault::nan_to_integer
                                                                          : Fault::wrapped;
    }
  }
  if constexpr (can_overflow<From, To>()) {
    if (any([](From value) {
          if constexpr (Complex<From>) {
            return rounds_to_infinity<To>(value.real()) | rounds_to_infinity<To>(value.imag());
          } else {
            return rounds_to_infinity<To>(real_value_of(value));
          }
        }))
      return Fault::overflowed_to_infinity;
  }
  return Fault::none;
}

template <class From, class To>
constexpr Loop cast_loop_of() {
  Loop loop{.inputs = {dtype_of<From>},
            .output = dtype_of<To>,
            .kernel = cast<From, To>,
            .keeps_small_floats = true};
  if constexpr (can_lose_values<From, To>()) loop.checked_kernel = checked_cast<From, To>;
  return loop;
}

/// In the order that cast_loop() expects.
template <class... T>
consteval auto all_cast_loops(Types<T...>) {
  std::array<Loop, sizeof...(T) * sizeof...(T)> loops{};
  Loop* next = loops.data();
  const auto add_from = [&]<class From>(Types<From>) {
    ((*next++ = cast_loop_of<From, T>()), ...);
  };
  (add_from(Types<T>{}), ...);
  return loops;
}

constexpr auto cast_loops = all_cast_loops(Join<NumpyNumbers, MlFloats>{});
constexpr std::array cast_family{
    Ufunc{{.name = "cast", .help = "NumPy's unsafe cast."}, 1, cast_loops}};

}  // namespace

std::span<const Ufunc> cast_ufuncs() { return cast_family; }

}  // namespace ndc::ops::NDC_ISA
