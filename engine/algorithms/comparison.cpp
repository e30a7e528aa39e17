#include "engine/algorithms/comparison.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "engine/algorithms/tile_scan.h"

namespace ndc::algorithms {
namespace {

/// It holds any 64-bit integer and any float64.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

using Parts = std::array<Exact, 2>;

constexpr Exact infinity = std::numeric_limits<Exact>::infinity();

Parts parts_at(DType wide, const std::byte* data, Index index) {
  if (wide == DType::int64)
    return {static_cast<Exact>(reinterpret_cast<const std::int64_t*>(data)[index]), 0};
  if (wide == DType::uint64)
    return {static_cast<Exact>(reinterpret_cast<const std::uint64_t*>(data)[index]), 0};
  const auto* values = reinterpret_cast<const double*>(data);
  return is_complex(wide) ? Parts{values[2 * index], values[2 * index + 1]}
                          : Parts{values[index], 0};
}

Exact magnitude(Exact real, Exact imag) {
  return imag == 0 ? std::fabs(real) : std::hypot(real, imag);
}

/// How many floats of that dtype lie between zero and the value.
Exact steps_from_zero(Exact value, DType dtype) {
  const int fraction_bits = info_of(dtype).digits - 1;
  const int least_exponent = info_of(dtype).min_exponent - 1;
  const int exponent = value == 0 ? least_exponent : std::max(std::ilogb(value), least_exponent);
  const Exact steps = std::ldexp(std::fabs(value), fraction_bits - exponent) +
                      std::ldexp(Exact(exponent - least_exponent), fraction_bits);
  return std::copysign(steps, value);
}

struct Comparator {
  Tolerance tolerance;
  std::optional<DType> coarser_float;

  /// 0 if the two agree, and otherwise larger the worse it is.
  Exact badness(const Parts& reference, const Parts& other, Exact& distance) const {
    distance = 0;
    if (reference == other) return 0;
    Parts gaps{};
    Exact steps = 0;
    for (std::size_t part = 0; part < 2; ++part) {
      const Exact left = reference[part];
      const Exact right = other[part];
      if (left == right || (std::isnan(left) && std::isnan(right))) continue;
      if (!std::isfinite(left) || !std::isfinite(right)) return distance = infinity;
      gaps[part] = right - left;
      if (tolerance.ulps > 0 && coarser_float)
        steps = std::max(steps, std::fabs(steps_from_zero(right, *coarser_float) -
                                          steps_from_zero(left, *coarser_float)));
    }
    distance = magnitude(gaps[0], gaps[1]);
    const auto finite_or_zero = [](Exact value) { return std::isfinite(value) ? value : 0; };
    const Exact allowed =
        tolerance.absolute +
        tolerance.relative * magnitude(finite_or_zero(reference[0]), finite_or_zero(reference[1]));
    if (distance <= allowed || (steps > 0 && steps <= static_cast<Exact>(tolerance.ulps))) return 0;
    if (tolerance.absolute > 0 || tolerance.relative > 0)
      return allowed > 0 ? distance / allowed : std::numeric_limits<Exact>::max();
    return steps > 0 ? steps : distance;
  }
};

/// A Mismatch, with its position counted in C order.
struct Finding {
  Index count = 0;
  Exact badness = 0;
  Index place = 0;
  Number reference = false;
  Number other = false;
  double distance = 0;

  void add(const Finding& later) {
    const Index sum = count + later.count;
    if (later.badness > badness || (later.badness == badness && later.place < place)) *this = later;
    count = sum;
  }
};

/// Nothing if neither is a float.
std::optional<DType> coarser_float_of(DType first, DType second) {
  std::optional<DType> coarser;
  for (const DType dtype : {first, second}) {
    if (is_inexact(dtype) && (!coarser || info_of(dtype).digits < info_of(*coarser).digits))
      coarser = dtype;
  }
  return coarser;
}

}  // namespace

Mismatch compare(const SourcePtr& reference, const SourcePtr& other, const Tolerance& tolerance) {
  const std::array dtypes{reference->type().dtype, other->type().dtype};
  const std::array wide{widest_of_kind(dtypes[0]), widest_of_kind(dtypes[1])};
  const Comparator comparator{tolerance, coarser_float_of(dtypes[0], dtypes[1])};
  const Shape& shape = reference->type().shape;
  const auto look = [&](const Region& tile, TileData data) {
    const Index count = element_count(shape_of(tile));
    Finding found;
    if (dtypes[0] == dtypes[1] && std::memcmp(data[0], data[1], count * itemsize(dtypes[0])) == 0)
      return found;
    ScratchFrame frame;
    const std::byte* left = widened(dtypes[0], data[0], count, frame);
    const std::byte* right = widened(dtypes[1], data[1], count, frame);
    Index at = 0;
    for (Index index = 0; index < count; ++index) {
      Exact distance = 0;
      const Exact badness = comparator.badness(parts_at(wide[0], left, index),
                                               parts_at(wide[1], right, index), distance);
      found.count += badness > 0 ? 1 : 0;
      if (badness <= found.badness) continue;
      found.badness = badness;
      at = index;
      found.distance = static_cast<double>(distance);
    }
    if (found.count == 0) return found;
    const Shape position = position_in(tile, at);
    const Strides strides = c_strides(shape, 1);
    found.place = std::inner_product(position.begin(), position.end(), strides.begin(), Index{0});
    found.reference = load_number(dtypes[0], data[0] + at * itemsize(dtypes[0]));
    found.other = load_number(dtypes[1], data[1] + at * itemsize(dtypes[1]));
    return found;
  };
  const Finding total = scan_tiles(std::array{reference, other}, Finding(), look);
  if (total.count == 0) return {};
  return {total.count, position_in(whole_region(shape), total.place), total.reference, total.other,
          total.distance};
}

}  // namespace ndc::algorithms
