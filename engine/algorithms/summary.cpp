#include "engine/algorithms/summary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "engine/algorithms/tile_scan.h"

namespace ndc::algorithms {
namespace {

/// It holds any 64-bit integer, and no square of a float64 overflows it.
using Wide = long double;

/// Of the finite numbers seen so far.
struct Moments {
  Index count = 0;
  Wide mean = 0;
  Wide squares = 0;  ///< Of the distances from the mean.
  Wide least = std::numeric_limits<Wide>::infinity();
  Wide greatest = -std::numeric_limits<Wide>::infinity();

  /// Chan's update, which loses nothing where the mean is large.
  void add(const Moments& other) {
    if (other.count == 0) return;
    const Wide share = static_cast<Wide>(other.count) / static_cast<Wide>(count + other.count);
    const Wide distance = other.mean - mean;
    squares += other.squares + distance * distance * static_cast<Wide>(count) * share;
    mean += distance * share;
    count += other.count;
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
  }
};

/// Of `count` values, `step` apart, for which `is_finite(index)` holds.
template <class T, class IsFinite>
Moments moments_of(const T* values, Index count, Index step, IsFinite is_finite) {
  Moments moments;
  T least = std::numeric_limits<T>::max();
  T greatest = std::numeric_limits<T>::lowest();
  Wide sum = 0;
  for (Index index = 0; index < count; ++index) {
    if (!is_finite(index)) continue;
    const T value = values[index * step];
    least = std::min(least, value);
    greatest = std::max(greatest, value);
    sum += value;
    ++moments.count;
  }
  if (moments.count == 0) return moments;
  const Wide mean = least == greatest ? least : sum / static_cast<Wide>(moments.count);
  Wide squares = 0;
  for (Index index = 0; index < count; ++index) {
    if (is_finite(index)) squares += (values[index * step] - mean) * (values[index * step] - mean);
  }
  return {moments.count, mean, squares, static_cast<Wide>(least), static_cast<Wide>(greatest)};
}

struct Tally {
  std::array<Moments, 2> parts = {};  ///< Real and imaginary.
  Index nans = 0;

  void add(const Tally& other) {
    parts[0].add(other.parts[0]);
    parts[1].add(other.parts[1]);
    nans += other.nans;
  }
};

Tally tally_of(DType wide, const std::byte* data, Index count) {
  const auto always = [](Index /*index*/) { return true; };
  if (wide == DType::int64)
    return {{moments_of(reinterpret_cast<const std::int64_t*>(data), count, 1, always)}};
  if (wide == DType::uint64)
    return {{moments_of(reinterpret_cast<const std::uint64_t*>(data), count, 1, always)}};
  const auto* values = reinterpret_cast<const double*>(data);
  const Index step = is_complex(wide) ? 2 : 1;
  const auto is_finite = [=](Index index) {
    return std::isfinite(values[index * step]) &&
           (step == 1 || std::isfinite(values[index * step + 1]));
  };
  Tally tally;
  for (Index part = 0; part < step; ++part)
    tally.parts[part] = moments_of(values + part, count, step, is_finite);
  for (Index index = 0; index < count && tally.parts[0].count < count; ++index)
    tally.nans += std::isunordered(values[index * step], values[index * step + step - 1]) ? 1 : 0;
  return tally;
}

Number as_element(Wide value, DType dtype) {
  if (dtype == DType::boolean) return value != 0;
  return is_integer(dtype) ? Number(static_cast<Int128>(value))
                           : Number(static_cast<double>(value));
}

}  // namespace

Summary summarize(const SourcePtr& source, Index zeros) {
  const DType dtype = source->type().dtype;
  Tally total;
  for (Moments& part : total.parts) part.add({.count = zeros, .least = 0, .greatest = 0});
  total = scan_tiles({&source, 1}, total, [&](const Region& tile, TileData data) {
    const Index count = element_count(shape_of(tile));
    ScratchFrame frame;
    return tally_of(widest_of_kind(dtype), widened(dtype, data[0], count, frame), count);
  });
  const auto& [real, imag] = total.parts;
  Summary summary{total.nans, source->type().size() + zeros - real.count - total.nans};
  if (real.count == 0) return summary;
  summary.deviation =
      static_cast<double>(std::sqrt((real.squares + imag.squares) / static_cast<Wide>(real.count)));
  if (is_complex(dtype)) {
    summary.mean = ComplexNumber{static_cast<double>(real.mean), static_cast<double>(imag.mean)};
    return summary;
  }
  summary.mean = static_cast<double>(real.mean);
  summary.least = as_element(real.least, dtype);
  summary.greatest = as_element(real.greatest, dtype);
  return summary;
}

}  // namespace ndc::algorithms
