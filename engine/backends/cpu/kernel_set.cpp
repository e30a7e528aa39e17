#include "engine/backends/cpu/kernel_set.h"

namespace ndc::cpu {

namespace baseline {
extern const KernelSet kernel_set;
}
namespace avx2 {
extern const KernelSet kernel_set;
}
namespace avx512 {
extern const KernelSet kernel_set;
}

namespace {

const KernelSet& kernel_set_for([[maybe_unused]] InstructionSet set) {
#ifdef NDC_HAS_AVX512
  if (set == InstructionSet::avx512) return avx512::kernel_set;
#endif
#ifdef NDC_HAS_AVX2
  if (set == InstructionSet::avx2) return avx2::kernel_set;
#endif
  return baseline::kernel_set;
}

}  // namespace

const KernelSet& kernels() {
  static const KernelSet chosen = [] {
    KernelSet set = kernel_set_for(chosen_instruction_sets().light);
    const KernelSet& heavy = kernel_set_for(chosen_instruction_sets().heavy);
    set.add_product = heavy.add_product;
    set.correlate = heavy.correlate;
    set.sum_taps = heavy.sum_taps;
    set.sort_columns = heavy.sort_columns;
    return set;
  }();
  return chosen;
}

Reducer reducer_for(const Reduction& reduction, DType elements) {
  using Kind = Reduction::Kind;
  switch (reduction.kind) {
    case Kind::sum: return kernels().sum(elements);
    case Kind::product: return kernels().product(elements);
    case Kind::squared_deviations: return kernels().squared_deviations(elements);
    case Kind::argmin: return kernels().argmin(elements);
    case Kind::argmax: return kernels().argmax(elements);
    case Kind::fold: break;
  }
  const std::array inputs{elements, elements};
  return kernels().from_kernel(elements, loop_with(*reduction.ufunc, inputs, elements).kernel);
}

}  // namespace ndc::cpu
