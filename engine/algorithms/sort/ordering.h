#pragma once

#include <cmath>

#include "engine/storage/text.h"
#include "engine/types/casting.h"
#include "engine/types/element_types.h"

namespace ndc::algorithms {

/// The types that are searched. Every other dtype is widened to one of them, which
/// keeps the build short.
using Sortables =
    Types<std::int16_t, std::int32_t, std::int64_t, std::uint64_t, float, double, Complex128, Text>;

inline DType sortable_dtype(DType dtype) {
  for (const DType wide :
       {DType::int16, DType::int32, DType::int64, DType::uint64, DType::float32, DType::float64}) {
    if (can_cast(dtype, wide)) return wide;
  }
  return is_text(dtype) ? dtype : DType::complex128;
}

/// NumPy's order for sorting, which is total: NaN comes last, and complex numbers go by which parts
/// are NaN, then by real part, then by imaginary.
struct SortsBefore {
  template <class T>
  bool operator()(T x, T y) const {
    if constexpr (Complex<T>) {
      const auto nans = [](T z) { return 2 * std::isnan(z.real()) + std::isnan(z.imag()); };
      if (nans(x) != nans(y)) return nans(x) < nans(y);
      return x.real() < y.real() || (!(y.real() < x.real()) && x.imag() < y.imag());
    } else if constexpr (std::same_as<T, Text>) {
      return compare(x, y) < 0;
    } else if constexpr (std::floating_point<T>) {
      return !(x >= y) & !std::isnan(x);
    } else {
      return x < y;
    }
  }
};

}  // namespace ndc::algorithms
