#pragma once

#include <sleef.h>

#include <cmath>
#include <cstring>
#include <limits>

#include "engine/ops/simd/elements.h"
#include "engine/ops/sleef_library.h"

// Real transcendental functions are SLEEF's. Eigen's are wrong for infinities and subnormals.
//
// NDC_SLEEF(sin, u10) is the pair of SLEEF's float and double functions for this instruction set.
// Only in the `cinz` and `finz` builds is a lane's result independent of its neighbours, and
// neighbours change with the tiling.
#define NDC_SLEEF_PAIR(narrow, wide) \
  SleefFunction<decltype(narrow)>{#narrow}, SleefFunction<decltype(wide)> { #wide }
#if defined(__AVX512F__)
#define NDC_SLEEF(name, ulp) \
  NDC_SLEEF_PAIR(Sleef_finz_##name##f16_##ulp##avx512f, Sleef_finz_##name##d8_##ulp##avx512f)
#elif defined(__AVX2__)
#define NDC_SLEEF(name, ulp) \
  NDC_SLEEF_PAIR(Sleef_finz_##name##f8_##ulp##avx2, Sleef_finz_##name##d4_##ulp##avx2)
#elif defined(__SSE2__)
#define NDC_SLEEF(name, ulp) \
  NDC_SLEEF_PAIR(Sleef_cinz_##name##f4_##ulp##sse2, Sleef_cinz_##name##d2_##ulp##sse2)
#else
#define NDC_SLEEF(name, ulp) \
  NDC_SLEEF_PAIR(Sleef_finz_##name##f4_##ulp##advsimd, Sleef_finz_##name##d2_##ulp##advsimd)
#endif

namespace ndc::ops::NDC_ISA {

template <class Function>
struct SleefFunction {
  using Pointer = Function*;
  std::array<char, 48> name;
};

template <auto Function>
auto loaded() {
  static const auto pointer =
      reinterpret_cast<typename decltype(Function)::Pointer>(sleef_symbol(Function.name.data()));
  return pointer;
}

/// The last, partial vector is padded, so that every element meets the same code.
template <class T, class Result, class... Vectors, class... Operands>
void apply_to_vectors(Result (*function)(Vectors...), T* out, Index count, const Operands*... x) {
  constexpr Index width = sizeof(Result) / sizeof(T);
  const auto run = [&](Index first, Index lanes) __attribute__((always_inline)) {
    const auto load = [&](const T* data) __attribute__((always_inline)) {
      std::remove_const_t<Result> vector{};
      std::memcpy(&vector, data + first, lanes * sizeof(T));
      return vector;
    };
    const Result result = function(load(x)...);
    std::memcpy(out + first, &result, lanes * sizeof(T));
  };
  Index done = 0;
  for (; done + width <= count; done += width) run(done, width);
  if (done < count) run(done, count - done);
}

/// The block form of an Operation, from a pair of SLEEF's functions.
///
/// Several of those overflow before the result does. An Operation with `rescue(x, ..)` gives that
/// the finite operands whose result is not finite, and any for which `is_beyond_sleef(x, ..)`.
/// One that `leaves_tiny_values` is x - O(x**3), where SLEEF can be just over an ulp off.
template <class Operation, auto ForFloat, auto ForDouble>
struct BySleef {
  template <std::floating_point T>
  static void apply_block(const T* x, T* out, Index count) {
    apply_all(out, count, x);
  }
  template <std::floating_point T>
  static void apply_block(const T* x, const T* y, T* out, Index count) {
    apply_all(out, count, x, y);
  }

 private:
  template <class T, class... Operands>
  static void apply_sleef(T* out, Index count, const Operands*... x) {
    if constexpr (std::same_as<T, float>) {
      apply_to_vectors(loaded<ForFloat>(), out, count, x...);
    } else {
      apply_to_vectors(loaded<ForDouble>(), out, count, x...);
    }
  }

  template <class T, class... Operands>
  static bool needs_rescue(T result, Operands... x) {
    const auto is_finite = [](T value) {
      return std::fabs(value) <= std::numeric_limits<T>::max();
    };
    const bool failed = (!is_finite(result) & ... & is_finite(x));
    if constexpr (requires { Operation::is_beyond_sleef(x...); })
      return failed | Operation::is_beyond_sleef(x...);
    return failed;
  }

  template <class T, class... Operands>
  static void apply_all(T* out, Index count, const Operands*... x) {
    if constexpr (requires { Operation::rescue(*x...); }) {
      constexpr Index step = 256;
      std::array<T, step> results;  // `out` may be an operand, and those are still needed.
      for (Index first = 0; first < count; first += step) {
        const Index part = count - first < step ? count - first : step;
        apply_sleef(results.data(), part, x + first...);
        if constexpr (requires { Operation::leaves_tiny_values; }) {
          constexpr T tiny = std::same_as<T, float> ? 0x1p-13 : 0x1p-28;
          const T* given = (x + ... + first);
          for (Index i = 0; i < part; ++i)
            results[i] = std::fabs(given[i]) < tiny ? given[i] : results[i];
        }
        FlagFor<T> doubted = 0;
        for (Index i = 0; i < part; ++i)
          doubted |= needs_rescue(results[i], x[first + i]...) ? 1 : 0;
        for (Index i = 0; doubted != 0 && i < part; ++i) {
          if (needs_rescue(results[i], x[first + i]...))
            results[i] = static_cast<T>(Operation::rescue(x[first + i]...));
        }
        std::memcpy(out + first, results.data(), part * sizeof(T));
      }
    } else {
      apply_sleef(out, count, x...);
    }
  }
};

}  // namespace ndc::ops::NDC_ISA
