#include "engine/backends/cpu/kernels/declarations.h"
#include "engine/ops/simd/eigen.h"

namespace ndc::cpu::NDC_ISA {
namespace {

/// The sums of a strip stay in registers while it takes all the taps.
template <int Symmetry, int Width>
[[gnu::always_inline]] inline void sum_strip(const double* x, const Taps& taps, double* out) {
  using Strip = Eigen::Array<double, Width, 1>;
  const auto at = [&](Index offset) { return Eigen::Map<const Strip>(x + offset); };
  Strip sums = at(taps.offsets[0]) * taps.weights[0];
  for (Index tap = 1; tap < taps.count; ++tap) {
    const Index offset = taps.offsets[tap];
    if constexpr (Symmetry == 0) {
      sums += at(offset) * taps.weights[tap];
    } else if constexpr (Symmetry > 0) {
      sums += (at(offset) + at(2 * taps.offsets[0] - offset)) * taps.weights[tap];
    } else {
      sums += (at(offset) - at(2 * taps.offsets[0] - offset)) * taps.weights[tap];
    }
  }
  Eigen::Map<Strip>{out} = sums;
}

template <int Symmetry>
void sum_strips(const double* x, const Taps& taps, double* out, Index count) {
  constexpr int width = 4 * Eigen::internal::packet_traits<double>::size;
  if (count < width) {
    for (Index index = 0; index < count; ++index)
      sum_strip<Symmetry, 1>(x + index, taps, out + index);
    return;
  }
  for (Index next = 0; next < count; next += width) {
    const Index first = next + width > count ? count - width : next;
    sum_strip<Symmetry, width>(x + first, taps, out + first);
  }
}

}  // namespace

void sum_taps(const double* x, const Taps& taps, double* out, Index count) {
  (taps.symmetry == 0  ? sum_strips<0>
   : taps.symmetry > 0 ? sum_strips<1>
                       : sum_strips<-1>)(x, taps, out, count);
}

}  // namespace ndc::cpu::NDC_ISA
