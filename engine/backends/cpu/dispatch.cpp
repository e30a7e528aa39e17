#include <cstdlib>
#include <string>

#include "engine/backends/cpu/kernel_set.h"
#include "engine/base/error.h"

namespace ndc {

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

/// The processors with AVX-512 from before Ice Lake, which brought VBMI, lower their clock for a
/// while after any 512-bit instruction. Light kernels gain less than that takes from the work
/// around them: decompression slows by a fifth.
KernelSet without_needless_slowdown(const KernelSet& best) {
#ifdef NDC_VECTOR_ISAS
  if (&best == &avx512::kernel_set && !__builtin_cpu_supports("avx512vbmi")) {
    KernelSet mixed = avx2::kernel_set;
    mixed.name = "avx2+avx512";
    static std::vector<UfuncFamily> families;
    for (std::size_t index = 0; index < best.ufunc_families.size(); ++index)
      families.push_back(
          (best.ufunc_families[index].is_heavy ? best : mixed).ufunc_families[index]);
    mixed.ufunc_families = families;
    mixed.add_product = best.add_product;
    mixed.correlate = best.correlate;
    mixed.sort_columns = best.sort_columns;
    return mixed;
  }
#endif
  return best;
}

KernelSet choose_kernel_set() {
  const std::vector<const KernelSet*> sets = runnable_kernel_sets();
  const char* wanted = std::getenv("NDC_ISA");
  if (wanted == nullptr || *wanted == '\0') return without_needless_slowdown(*sets.back());
  std::vector<std::string> names;
  for (const KernelSet* set : sets) {
    if (set->name == wanted) return *set;
    names.emplace_back(set->name);
  }
  throw Error("NDC_ISA is '{}', and this processor runs only {}", wanted, joined(names));
}

}  // namespace

std::vector<const KernelSet*> runnable_kernel_sets() {
  std::vector<const KernelSet*> sets{&baseline::kernel_set};
#ifdef NDC_VECTOR_ISAS
  // These match the flags in cmake/Kernels.cmake. Every processor with AVX2 has F16C.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return sets;
  sets.push_back(&avx2::kernel_set);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    sets.push_back(&avx512::kernel_set);
  }
#endif
  return sets;
}

const KernelSet& kernels() {
  static const KernelSet chosen = choose_kernel_set();
  return chosen;
}

}  // namespace ndc
