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
  // So far out, all the coefficients around a point are the same.
  constexpr double far = 2 * highest_spline_order;
  if (spline.boundary == Boundary::nearest ||
      (spline.boundary == Boundary::constant && spline.extends_grid))
    return std::clamp(x, -far, length + far);
  if (spline.boundary == Boundary::constant || !std::isfinite(x)) return NAN;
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

/// The weights of the coefficients around a point that is a fraction `t` of a step past a knot, by
/// de Boor's recursion.
template <int Order>
std::array<double, Order + 1> weights_at(double t) {
  std::array<double, Order + 1> weights{1};
  for (int degree = 1; degree <= Order; ++degree) {
    const double scale = 1.0 / degree;
    for (int k = degree; k > 0; --k)
      weights[k] = ((t + (degree - k)) * weights[k - 1] + (k + 1 - t) * weights[k]) * scale;
    weights[0] *= (1 - t) * scale;
  }
  weights[Order] = 1;
  for (int k = 0; k < Order; ++k) weights[Order] -= weights[k];
  return weights;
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
      auto* const x = fractions_.emplace_back(take<double>());
      auto* const starts = starts_.emplace_back(take<Index>());
      read_in_c_order(*sources[axis + 1], region, reinterpret_cast<std::byte*>(x));
      const Index margin = plan.margins[axis];
      const Index length = base_.type().shape[axis];
      const Index order = plan.taps[axis] - 1;
      for (Index point = 0; point < count_; ++point) {
        const double place =
            folded_coordinate(x[point], static_cast<double>(length - 2 * margin), plan.spline) +
            (order % 2 == 0 ? 0.5 : 0);
        starts[point] = -1;
        if (std::isnan(place)) continue;
        auto knot = static_cast<Index>(place);
        if (static_cast<double>(knot) > place) --knot;
        x[point] = place - static_cast<double>(knot);
        starts[point] = std::clamp<Index>(knot + margin - order / 2, 0, length - order - 1);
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
      const auto [low, high] = extremes_at(starts_[axis], points);
      spreads.push_back(high - low);
      box.push_back({low, high - low + plan_.taps[axis]});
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

  void evaluate(std::span<const Index> points, const Region& box) {
    constexpr std::array by_order{&SplineReader::evaluate_as<0>, &SplineReader::evaluate_as<1>,
                                  &SplineReader::evaluate_as<2>, &SplineReader::evaluate_as<3>,
                                  &SplineReader::evaluate_as<4>, &SplineReader::evaluate_as<5>};
    ScratchFrame frame;
    (this->*by_order[plan_.spline.order])(points, box, view_region(base_, box, frame));
  }

  template <int Order>
  void evaluate_as(std::span<const Index> points, const Region& box, const ConstBox& from) {
    // The coefficients around a point are rows along the last of the axes.
    const int last = plan_.axes.back();
    const Index stride = from.strides[last];
    const std::size_t outer = plan_.axes.size() - 1;
    const Shape rows = with_length(plan_.taps, last, 1);
    std::vector<Index> offsets;
    std::vector<Index> row_taps;
    Shape row(box.size());
    do {
      offsets.push_back(std::inner_product(row.begin(), row.end(), from.strides.begin(), Index{0}));
      for (std::size_t index = 0; index < outer; ++index)
        row_taps.push_back(row[plan_.axes[index]]);
    } while (advance(row, rows));

    std::vector<std::array<double, Order + 1>> weights(outer);
    for (const Index point : points) {
      throw_if_interrupted();
      const std::byte* corner = from.data;
      for (std::size_t axis = 0; axis < box.size(); ++axis)
        corner += (starts_[axis][point] - box[axis].start) * from.strides[axis];
      for (std::size_t index = 0; index < outer; ++index)
        weights[index] = weights_at<Order>(fractions_[plan_.axes[index]][point]);
      const auto along = weights_at<Order>(fractions_[last][point]);
      double total = 0;
      const Index* taps = row_taps.data();
      for (const Index offset : offsets) {
        const auto at = [&](int tap) {
          return *reinterpret_cast<const double*>(corner + offset + tap * stride);
        };
        const auto weighted = [&](double term) {
          for (std::size_t index = 0; index < outer; ++index) term *= weights[index][taps[index]];
          return term;
        };
        if constexpr (Order == 1) {
          // In any order but SciPy's, an integer result at a half would often be rounded otherwise.
          total = total + weighted(at(0)) * along[0] + weighted(at(1)) * along[1];
        } else {
          double sum = at(0) * along[0];
          for (int tap = 1; tap <= Order; ++tap) sum += at(tap) * along[tap];
          total += weighted(sum);
        }
        taps += outer;
      }
      out_[point] = total;
    }
  }

  const Interpolation& plan_;
  const Source& base_;
  Index count_;
  double* out_;
  ScratchFrame frame_;
  std::vector<double*> fractions_;  ///< How far each point is past its knot.
  std::vector<Index*> starts_;      ///< Of each point's coefficients, or -1 if it gets the fill.
};

SourcePtr interpolating_source(const ArrayType& type, const Interpolation& plan,
                               const std::vector<SourcePtr>& sources) {
  const Source& base = *sources[0];
  Layout layout = Layout::dense(type, c_order(type.ndim()));
  // A thin tile that is rotated would take few points from a large box.
  for (const int axis : plan.axes) {
    if (base.type().ndim() == type.ndim())
      layout.grain[axis] = std::max(layout.grain[axis], std::min<Index>(64, type.shape[axis]));
  }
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
