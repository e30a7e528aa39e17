#pragma once

#include <sleef.h>

#include <cstring>

#include "engine/cpu/kernels/elements.h"

// NDC_SLEEF(sin, u10) is the pair of SLEEF's float and double functions for this instruction set.
// Only in the `cinz` and `finz` builds is a lane's result independent of its neighbours, and
// neighbours change with the tiling.
#if defined(__AVX512F__)
#define NDC_SLEEF(name, ulp) \
  Sleef_finz_##name##f16_##ulp##avx512f, Sleef_finz_##name##d8_##ulp##avx512f
#elif defined(__AVX2__)
#define NDC_SLEEF(name, ulp) Sleef_finz_##name##f8_##ulp##avx2, Sleef_finz_##name##d4_##ulp##avx2
#elif defined(__SSE2__)
#define NDC_SLEEF(name, ulp) Sleef_cinz_##name##f4_##ulp##sse2, Sleef_cinz_##name##d2_##ulp##sse2
#else
#define NDC_SLEEF(name, ulp) \
  Sleef_finz_##name##f4_##ulp##advsimd, Sleef_finz_##name##d2_##ulp##advsimd
#endif

namespace ndc::NDC_ISA {

/// The last, partial vector is padded, so that every element meets the same code.
template <class T, class Result, class Vector>
void apply_to_vectors(Result (*function)(Vector), const T* x, T* out, Index count) {
  Vector lanes;
  constexpr Index width = sizeof lanes / sizeof(T);
  Index done = 0;
  for (; done + width <= count; done += width) {
    std::memcpy(&lanes, x + done, sizeof lanes);
    const Vector result = function(lanes);
    std::memcpy(out + done, &result, sizeof result);
  }
  if (done == count) return;
  Vector tail{};
  std::memcpy(&tail, x + done, (count - done) * sizeof(T));
  const Vector result = function(tail);
  std::memcpy(out + done, &result, (count - done) * sizeof(T));
}

template <class ForFloat, class ForDouble, std::floating_point T>
void apply_sleef(ForFloat for_float, ForDouble for_double, const T* x, T* out, Index count) {
  if constexpr (std::same_as<T, float>) {
    apply_to_vectors(for_float, x, out, count);
  } else {
    apply_to_vectors(for_double, x, out, count);
  }
}

}  // namespace ndc::NDC_ISA
