#pragma once

#ifdef __AVX512F__
// GCC 12 warns about the deliberately undefined vectors in its own AVX-512 header.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

#include <Eigen/Core>

#include "engine/ops/simd/elements.h"

namespace ndc::ops::NDC_ISA {

/// `count` elements, in place, as an Eigen array.
template <class T>
auto mapped(const T* data, Index count) {
  return Eigen::Map<const Eigen::Array<T, Eigen::Dynamic, 1>>(data, count);
}
template <class T>
auto mapped(T* data, Index count) {
  return Eigen::Map<Eigen::Array<T, Eigen::Dynamic, 1>>(data, count);
}

}  // namespace ndc::ops::NDC_ISA
