#pragma once

#include "engine/ops/ufunc.h"

namespace ndc::ops {

struct UfuncFamily {
  std::span<const Ufunc> (*members)();
  bool is_heavy = false;  ///< Whether an element takes many instructions.
};

namespace baseline {
extern const std::span<const UfuncFamily> ufunc_families;
/// These gain nothing from vectors, and so are compiled only once.
std::span<const Ufunc> scalar_ufuncs();
std::span<const Ufunc> text_ufuncs();
std::span<const Ufunc> conversion_ufuncs();
}  // namespace baseline
namespace avx2 {
extern const std::span<const UfuncFamily> ufunc_families;
}
namespace avx512 {
extern const std::span<const UfuncFamily> ufunc_families;
}

}  // namespace ndc::ops
