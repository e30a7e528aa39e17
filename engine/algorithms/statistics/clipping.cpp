#include "engine/algorithms/statistics/clipping.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/algorithms/lanes.h"
#include "engine/algorithms/sort/keys.h"
#include "engine/algorithms/sort/short_rows.h"
#include "engine/base/interrupt.h"

namespace ndc::algorithms {
namespace {

template <class T>
double median_of_sorted(std::span<const T> values) {
  return (double{values[(values.size() - 1) / 2]} + values[values.size() / 2]) / 2;
}

/// The deviations grow from the middle outwards, so merging the two sides puts them in order.
template <class T>
double mad_of_sorted(std::span<const T> values) {
  const double median = median_of_sorted(values);
  const std::size_t half = values.size() / 2;
  std::size_t left = half;
  std::size_t right = half;
  double previous = 0;
  double deviation = 0;
  while (right - left <= half) {
    const bool goes_left =
        right == values.size() || (left > 0 && median - values[left - 1] < values[right] - median);
    previous = deviation;
    deviation = goes_left ? median - values[--left] : values[right++] - median;
  }
  return values.size() % 2 == 1 ? deviation : (previous + deviation) / 2;
}

/// What is kept of a sorted row is always a run of it.
template <class T>
std::array<double, 2> bounds_of_sorted(std::span<const T> kept, const Clipping& clipping) {
  const auto keep = [&](double low, double high) {
    const std::size_t before = kept.size();
    while (!kept.empty() && !(kept.front() >= low)) kept = kept.subspan(1);
    while (!kept.empty() && !(kept.back() <= high)) kept = kept.first(kept.size() - 1);
    return kept.size() < before;
  };
  keep(std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max());
  for (Index round = 1; !kept.empty(); ++round) {
    throw_if_interrupted();
    const auto count = static_cast<double>(kept.size());
    // Sums about the median are exact for a constant row, which then keeps all its values.
    const double median = median_of_sorted(kept);
    double sum = 0;
    double squares = 0;
    for (const T value : kept) {
      sum += value - median;
      squares += (value - median) * (value - median);
    }
    const double centre = clipping.centres_on_mean ? median + sum / count : median;
    const double spread = clipping.spreads_by_mad
                              ? mad_of_sorted(kept) / normal_mad
                              : std::sqrt((squares - sum * sum / count) / count);
    const std::array bounds{centre - clipping.below * spread, centre + clipping.above * spread};
    if (!keep(bounds[0], bounds[1]) || round == clipping.most_rounds) return bounds;
  }
  return {std::nan(""), std::nan("")};
}

}  // namespace

NodePtr clipping_bounds(const NodePtr& rows, const Clipping& clipping) {
  const NodePtr keys = reversible_keys(rows);
  const auto run = [clipping, dtype = rows->dtype(), key_dtype = keys->dtype(),
                    length = rows->length(-1)](const LaneBatch& lanes) {
    const LaneBatch::Lanes& values = lanes.operands[0];
    sort_rows({key_dtype, values.data, lanes.count, length});
    restore_from_keys(dtype, values.data, values.data, lanes.count * length);
    visit_type(Types<float, double>{}, dtype, [&]<class T>() {
      for (Index lane = 0; lane < lanes.count; ++lane) {
        std::ranges::copy(
            bounds_of_sorted(std::span<const T>(values.at<T>(lane), length), clipping),
            lanes.results[0].at<double>(lane));
      }
    });
  };
  return map_lanes({{keys}}, {"sigma_clip", {{DType::float64, {2}}}, 0, run})[0];
}

}  // namespace ndc::algorithms
