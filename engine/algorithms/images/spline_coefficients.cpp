#include <algorithm>
#include <cmath>

#include "engine/algorithms/images/splines.h"
#include "engine/algorithms/lanes.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/views.h"

// The inverse of a B-spline's own filter is a forward and a backward recursion for each of its
// poles (Unser, Aldroubi and Eden, 1991).

namespace ndc::algorithms {
namespace {

std::vector<double> poles_of(int order) {
  // With w = z + 1 / z, the spline's values at the integers are a polynomial in w.
  std::vector<double> sums{order == 2 ? -6.0 : -4.0};
  if (order > 3) {
    const double middle = order == 4 ? -38 : -13;
    const double distance = std::sqrt(order == 4 ? 1216 : 105);
    sums = {middle + distance, middle - distance};
  }
  for (double& sum : sums) sum = 2 / (sum - std::sqrt(sum * sum - 4));
  return sums;
}

/// The sum of `z ** i * term(i)` from `first` to before `end`, as far as the terms count.
double damped_sum(double z, Index first, Index end, const auto& term) {
  double total = 0;
  double power = std::pow(z, first);
  for (Index index = first; index < end && std::abs(power) > 1e-40; ++index) {
    total += power * term(index);
    power *= z;
  }
  return total;
}

void recur(double* c, Index length, double z, Boundary boundary) {
  const Index last = length - 1;
  const double decay = std::pow(z, boundary == Boundary::mirror ? last : length);
  const auto both_ways = [&](Index index) { return c[index] + decay * c[last - index]; };
  if (boundary == Boundary::mirror) {
    c[0] = damped_sum(z, 0, last, both_ways) / (1 - decay * decay);
  } else if (boundary == Boundary::wrap) {
    c[0] = (c[0] + damped_sum(z, 1, length, [&](Index index) { return c[length - index]; })) /
           (1 - decay);
  } else {
    c[0] += damped_sum(z, 0, length, both_ways) * z / (1 - decay * decay);
  }
  for (Index index = 1; index < length; ++index) c[index] += z * c[index - 1];
  if (boundary == Boundary::mirror) {
    c[last] = (z * c[last - 1] + c[last]) * z / (z * z - 1);
  } else if (boundary == Boundary::wrap) {
    c[last] = (c[last] + damped_sum(z, 1, length, [&](Index index) { return c[index - 1]; })) * z /
              (decay - 1);
  } else {
    c[last] *= z / (z - 1);
  }
  for (Index index = last; index-- > 0;) c[index] = z * (c[index + 1] - c[index]);
}

}  // namespace

NodePtr spline_coefficients(const NodePtr& array, int axis, const Spline& spline) {
  NodePtr values = cast(array, DType::float64);
  const Index length = array->length(axis);
  if (spline.order < 2 || length < 2) return values;
  const Boundary boundary =
      spline.extension() == Boundary::constant ? Boundary::mirror : spline.extension();
  const std::vector<double> poles = poles_of(spline.order);
  double gain = 1;
  for (const double z : poles) gain *= (1 - z) * (1 - 1 / z);
  const auto run = [=](const LaneBatch& batch) {
    for (Index lane = 0; lane < batch.count; ++lane) {
      const double* const line = batch.operands[0].at<double>(lane);
      auto* const out = batch.results[0].at<double>(lane);
      std::transform(line, line + length, out, [&](double value) { return value * gain; });
      for (const double z : poles) recur(out, length, z, boundary);
    }
  };
  return move_axis(map_lanes({{move_axis(values, axis, -1)}},
                             {"spline_filter", {{DType::float64, {length}}}, 0, run})[0],
                   -1, axis);
}

}  // namespace ndc::algorithms
