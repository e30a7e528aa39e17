#include <cstdlib>
#include <string>

#include "engine/core/error.h"
#include "engine/cpu/kernel_set.h"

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

const KernelSet& choose_kernel_set() {
  const std::vector<const KernelSet*> sets = runnable_kernel_sets();
  const char* wanted = std::getenv("NDC_ISA");
  if (wanted == nullptr || *wanted == '\0') return *sets.back();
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
#ifdef __x86_64__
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
  static const KernelSet& chosen = choose_kernel_set();
  return chosen;
}

}  // namespace ndc
