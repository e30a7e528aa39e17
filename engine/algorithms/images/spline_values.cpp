#include <algorithm>
#include <cmath>

#include <numeric>
#include "engine/algorithms/images/splines.h"
#include "engine/algorithms/reading.h"
#include "engine/algorithms/stencil/window.h"
#include "engine/base/error.h"
#include "engine/base/interrupt.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/views.h"
#include "engine/storage/runs.h"

namespace ndc::algorithms {
namespace {

/// The most coefficients that are read at once, unless one point needs more.
constexpr Index largest_box = 128 * kibibyte;

/// The coordinate that one outside an axis stands for, to within a step. NaN if it gets the fill.
double folded_coordinate(double x, double length, const Spline& spline) {
  if (x >= 0 && x <= length - 1) return x;
  if (!std::isfinite(x))
    return spline.boundary == Boundary::nearest ? std::clamp(x, -9., length + 9) : NAN;
  if (spline.boundary == Boundary::constant && !spline.extends_grid) return NAN;
  if (spline.boundary == Boundary::constant || spline.boundary == Boundary::nearest) return x;
  if (length == 1) return 0;
  if (spline.boundary == Boundary::wrap) {
    const double period = spline.extends_grid ? length : length - 1;
    const double shifted = spline.extends_grid ? -1 - x : -x;
    return x > 0 ? std::fmod(x, period) : x + period * (std::trunc(shifted / period) + 1);
  }
  const double repeated = spline.boundary == Boundary::reflect ? 1 : 0;
  const double period = 2 * (length - 1 + repeated);
  const double phase = x == -period ? x : std::fmod(x, period);
  if (x > 0) return phase < length ? phase : period - phase - repeated;
  const bool is_forward = repeated > 0 ? phase < -length : phase <= 1 - length;
  return is_forward ? phase + period : -phase - repeated;
}

/// The weights of the `order + 1` coefficients around a point, by de Boor's recursion.
void write_weights(double x, int order, double* weights) {
  const double centred = order % 2 == 0 ? x + 0.5 : x;
  const double t = centred - std::floor(centred);
  weights[0] = 1 - t;
  weights[1] = t;
  for (int degree = 2; degree <= order; ++degree) {
    weights[degree] = 0;
    const double scale = 1.0 / degree;
    for (int k = degree; k > 0; --k)
      weights[k] = ((t + (degree - k)) * weights[k - 1] + (k + 1 - t) * weights[k]) * scale;
    weights[0] *= (1 - t) * scale;
  }
  weights[order] = 1;
  for (int k = 0; k < order; ++k) weights[order] -= weights[k];
}

struct Interpolation {
  Spline spline;
  Axes axes;
  Shape margins;  ///< That the coefficients have been given.
  Shape taps;
};

/// One read of a region of the result.
class SplineReader {
 public:
  SplineReader(const Interpolation& plan, std::span<const SourcePtr> sources, const Region& region,
               double* out)
      : plan_(plan), base_(*sources[0]), count_(element_count(shape_of(region))), out_(out) {
    for (int axis = 0; axis < base_.type().ndim(); ++axis) {
      auto* const x = coordinates_.emplace_back(take<double>());
      auto* const starts = starts_.emplace_back(take<Index>());
      read_in_c_order(*sources[axis + 1], region, reinterpret_cast<std::byte*>(x));
      const auto margin = static_cast<double>(plan.margins[axis]);
      const auto length = static_cast<double>(base_.type().shape[axis]);
      const Index order = plan.taps[axis] - 1;
      const Index reach = order / 2;
      for (Index point = 0; point < count_; ++point) {
        x[point] = folded_coordinate(x[point], length - 2 * margin, plan.spline);
        const double first = std::floor(order % 2 == 0 ? x[point] + 0.5 : x[point]) + margin -
                             static_cast<double>(reach);
        starts[point] = std::isnan(first)
                            ? -1
                            : static_cast<Index>(
                                  std::clamp(first, 0.0, length - static_cast<double>(order + 1)));
      }
    }
  }

  void run() {
    auto* const points = take<Index>();
    Index inside = 0;
    for (Index point = 0; point < count_; ++point) {
      out_[point] = plan_.spline.fill;
      if (std::ranges::all_of(starts_, [&](const Index* starts) { return starts[point] >= 0; }))
        points[inside++] = point;
    }
    const std::span<Index> all(points, inside);
    base_.resident() != nullptr ? evaluate(all, whole_region(base_.type().shape)) : bisect(all);
  }

 private:
  template <class T>
  T* take() {
    return reinterpret_cast<T*>(frame_.take(count_ * Index{sizeof(T)}));
  }

  /// Halves the box around some points until it is worth reading whole.
  void bisect(std::span<Index> points) {
    constexpr Index elements_per_point = 1024;
    if (points.empty()) return;
    Region box;
    Shape spreads;
    for (std::size_t axis = 0; axis < starts_.size(); ++axis) {
      const auto start_of = [&](Index point) { return starts_[axis][point]; };
      const auto [low, high] = std::ranges::minmax(points, {}, start_of);
      spreads.push_back(start_of(high) - start_of(low));
      box.push_back({start_of(low), spreads.back() + plan_.taps[axis]});
    }
    const auto axis = std::ranges::max_element(spreads) - spreads.begin();
    if (spreads[axis] == 0 || element_count(shape_of(box)) <=
                                  std::min(largest_box, elements_per_point * std::ssize(points)))
      return evaluate(points, box);
    const auto later = std::partition(points.begin(), points.end(), [&](Index point) {
      return starts_[axis][point] <= box[axis].start + spreads[axis] / 2;
    });
    bisect({points.begin(), later});
    bisect({later, points.end()});
  }

  /// Each coefficient is multiplied by its weights in turn, as in SciPy. An integer result that
  /// lies at a half would otherwise often be rounded the other way.
  void evaluate(std::span<const Index> points, const Region& box) {
    constexpr int most_taps = highest_spline_order + 1;
    ScratchFrame frame;
    const ConstBox from = view_region(base_, box, frame);
    const int order = plan_.spline.order;
    const std::size_t factors = order > 0 ? plan_.axes.size() : 0;
    std::vector<Index> offsets;
    std::vector<Index> weight_places;
    Shape tap(box.size());
    do {
      offsets.push_back(std::inner_product(tap.begin(), tap.end(), from.strides.begin(), Index{0}));
      for (std::size_t factor = 0; factor < factors; ++factor)
        weight_places.push_back(static_cast<Index>(factor) * most_taps + tap[plan_.axes[factor]]);
    } while (advance(tap, plan_.taps));

    std::vector<double> weights(factors * most_taps);
    for (const Index point : points) {
      throw_if_interrupted();
      const std::byte* corner = from.data;
      for (std::size_t axis = 0; axis < box.size(); ++axis)
        corner += (starts_[axis][point] - box[axis].start) * from.strides[axis];
      for (std::size_t factor = 0; factor < factors; ++factor)
        write_weights(coordinates_[plan_.axes[factor]][point], order, &weights[factor * most_taps]);
      double total = 0;
      const Index* place = weight_places.data();
      for (const Index offset : offsets) {
        double term = *reinterpret_cast<const double*>(corner + offset);
        for (std::size_t factor = 0; factor < factors; ++factor) term *= weights[*place++];
        total += term;
      }
      out_[point] = total;
    }
  }

  const Interpolation& plan_;
  const Source& base_;
  Index count_;
  double* out_;
  ScratchFrame frame_;
  std::vector<double*> coordinates_;
  std::vector<Index*> starts_;  ///< Of each point's coefficients, or -1 if it gets the fill.
};

SourcePtr interpolating_source(const ArrayType& type, const Interpolation& plan,
                               const std::vector<SourcePtr>& sources) {
  const Source& base = *sources[0];
  Layout layout = Layout::dense(type, c_order(type.ndim()));
  ReadCost cost = base.cost();
  cost.fixed += (std::exchange(cost.per_element, 0) + Index{sizeof(double)}) *
                std::min(std::max(largest_box, element_count(plan.taps)), base.type().size());
  for (const SourcePtr& coordinate : std::span(sources).subspan(1))
    cost.alternate_with(coordinate->cost());
  cost.per_element += 2 * std::ssize(sources) * Index{sizeof(double)};
  return function_source(
      type, std::move(layout), cost,
      formatted("interpolate({}, order={})", base.describe(), plan.spline.order),
      [plan, sources](const Region& region, std::byte* out) {
        SplineReader(plan, sources, region, reinterpret_cast<double*>(out)).run();
      });
}

}  // namespace

NodePtr spline_values(const NodePtr& coefficients, const Axes& axes,
                      std::vector<NodePtr> coordinates, const Spline& spline, bool are_local) {
  constexpr double most_taps = 1 << 20;
  if (std::pow(spline.order + 1, axes.size()) > most_taps)
    throw Error("{} axes are too many for splines of order {}", axes.size(), spline.order)
        .uncatchable();
  Interpolation plan{spline, axes, Shape(coefficients->ndim(), 0), Shape(coefficients->ndim(), 1)};
  for (const int axis : axes) {
    plan.margins[axis] = spline.order + 2;
    plan.taps[axis] = spline.order + 1;
  }
  std::vector<NodePtr> operands = broadcast_together(std::move(coordinates));
  const ArrayType type{DType::float64, operands[0]->shape()};
  // Local points make a read for about each row, which only a compressed array finds costly.
  const NodePtr base =
      extended(cast(are_local ? materialized(coefficients, {.scattered_reads = type.size() / 4096})
                              : coefficients,
                    DType::float64),
               plan.margins, spline.extension(), spline.fill);
  operands.insert(operands.begin(),
                  are_local ? base : materialized(base, {.scattered_reads = type.size()}));
  const auto open = [=](const std::vector<SourcePtr>& sources, const Settings& /*settings*/) {
    return interpolating_source(type, plan, sources);
  };
  return make_node(type, op::Derive{open}, std::move(operands));
}

}  // namespace ndc::algorithms
