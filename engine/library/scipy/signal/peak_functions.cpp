#include <cmath>

#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/signal/peaks.h"
#include "engine/exec/evaluate.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/scipy/signal/common.h"

namespace ndc::library::signal {
namespace {

NodePtr samples_argument(const Arguments& given) {
  if (is_complex(numbers_argument(given, "x")->dtype()))
    throw given.error("x", "complex numbers have no peaks").hint("take abs(x) or x.real");
  return cast(given.array_of_ndim("x", 1, 1), DType::float64);
}

/// Rounded up, and no more than any signal needs.
Index samples_in(double length) { return static_cast<Index>(std::ceil(std::min(length, 0x1p62))); }

Index reach_argument(const Arguments& given) {
  const double window = given.optional("wlen", to_real).value_or(infinite);
  if (!(window > 1)) throw given.error("wlen", "wlen must be more than 1, but is {}", window);
  return samples_in(window) / 2;
}

NodePtr positions_in(const NodePtr& x, const Value& value) {
  const NodePtr positions = to_index_array(value);
  if (positions->ndim() != 1 ||
      (positions->size() > 0 && !can_cast(positions->dtype(), DType::int64)))
    throw Error("expected a vector of positions, but got {}", describe(value));
  if (exec::holds_anywhere(less(positions, 0) | less_equal(x->size(), positions)))
    throw Error("each position must be from 0 to {}", x->size() - 1);
  return cast(positions, DType::int64);
}

NodePtr peaks_argument(const Arguments& given, const NodePtr& x) {
  return given.get("peaks", [&](const Value& value) { return positions_in(x, value); });
}

/// The widths, the levels at which they were measured, and their two ends.
std::vector<NodePtr> widths_of(const Arguments& given, const NodePtr& x, const NodePtr& peaks,
                               const std::vector<NodePtr>& prominences) {
  const double fraction = given.real("rel_height");
  if (fraction < 0) throw given.error("rel_height", "rel_height cannot be negative");
  const NodePtr levels = gather_nearby(x, 0, peaks) - prominences[0] * fraction;
  const std::vector<NodePtr> ends =
      level_crossings(x, peaks, levels, prominences[1], prominences[2]);
  return {ends[1] - ends[0], levels, ends[0], ends[1]};
}

Value peak_widths(const Arguments& given) {
  const NodePtr x = samples_argument(given);
  const NodePtr peaks = peaks_argument(given, x);
  if (!given.has("prominence_data"))
    return tuple_of_arrays(
        widths_of(given, x, peaks, peak_prominences(x, peaks, reach_argument(given))));
  return tuple_of_arrays(
      widths_of(given, x, peaks, given.get("prominence_data", [&](const Value& value) {
        if (length_of(value) != 3)
          throw Error("prominence_data must be the three results of peak_prominences");
        const std::vector<Value> parts = items_of(value);
        std::vector<NodePtr> data{to_array(parts[0], DType::float64), positions_in(x, parts[1]),
                                  positions_in(x, parts[2])};
        if (std::ranges::any_of(
                data, [&](const NodePtr& part) { return part->shape() != peaks->shape(); }) ||
            exec::holds_anywhere(less(peaks, data[1]) | less(data[2], peaks)))
          throw Error("prominence_data does not belong to these peaks");
        return data;
      })));
}

/// The peaks that meet the conditions so far, and what has been measured of them.
class PeakSearch {
 public:
  explicit PeakSearch(const Arguments& given) : given_(given), x_(samples_argument(given)) {}

  Value run() {
    const auto [first, last] = local_maxima(x_);
    peaks_ = first == last ? first : each("right_shift", first + last, 1);
    if (given_.has("plateau_size")) {
      record("plateau_sizes left_edges right_edges", {last - first + 1, first, last});
      require("plateau_size", last - first + 1);
    }
    if (given_.has("height")) require("height", record("peak_heights", {samples(0)})[0]);
    if (given_.has("threshold")) {
      const NodePtr heights = samples(0);
      const auto rises =
          record("left_thresholds right_thresholds", {heights - samples(-1), heights - samples(1)});
      keep(within("threshold", rises[0]) & within("threshold", rises[1]));
    }
    if (given_.has("distance")) {
      if (!(given_.real("distance") >= 1))
        throw given_.error("distance", "distance must be at least 1");
      keep(spaced_peaks(peaks_, samples(0), samples_in(given_.real("distance"))));
    }
    if (given_.has("prominence") || given_.has("width")) {
      const auto found = record("prominences left_bases right_bases",
                                peak_prominences(x_, peaks_, reach_argument(given_)));
      if (given_.has("prominence")) require("prominence", found[0]);
    }
    if (given_.has("width")) {
      std::vector<NodePtr> prominences;
      for (const auto& property : std::span(properties_).last(3))
        prominences.push_back(to_array(property.second));
      require("width", record("widths width_heights left_ips right_ips",
                              widths_of(given_, x_, peaks_, prominences))[0]);
    }
    return tuple_of({peaks_, dictionary_of(properties_)});
  }

 private:
  NodePtr samples(Index offset) const { return gather_nearby(x_, 0, peaks_ + offset); }

  std::vector<NodePtr> record(std::string_view names, std::vector<NodePtr> values) {
    auto value = values.begin();
    for (const std::string_view name : split_text(names)) properties_.emplace_back(name, *value++);
    return values;
  }

  /// A condition is a lower bound or a pair of bounds. Each is None, a number or an array like `x`.
  NodePtr within(std::string_view condition, const NodePtr& values) const {
    return given_.get(condition, [&](const Value& value) {
      const std::vector<Value> bounds =
          has_items(value) && length_of(value) == 2 ? items_of(value) : std::vector{value, Value()};
      NodePtr passes = full({DType::boolean, values->shape()}, true);
      for (const bool is_upper : {false, true}) {
        if (bounds[is_upper].is<None>()) continue;
        NodePtr bound = to_array(bounds[is_upper], DType::float64);
        if (bound->ndim() > 0 && bound->shape() != x_->shape())
          throw Error("a bound must be a number or have the shape {} of x, but has {}", x_->shape(),
                      bound->shape());
        if (bound->ndim() > 0) bound = gather_nearby(bound, 0, peaks_);
        passes = passes & (is_upper ? less_equal(values, bound) : less_equal(bound, values));
      }
      return passes;
    });
  }

  void require(std::string_view condition, const NodePtr& values) {
    keep(within(condition, values));
  }

  void keep(const NodePtr& mask) {
    const NodePtr chosen = materialized(mask);
    peaks_ = selected(peaks_, chosen);
    for (auto& [name, values] : properties_) values = selected(to_array(values), chosen);
  }

  const Arguments& given_;
  NodePtr x_;
  NodePtr peaks_;
  NamedValues properties_;
};

}  // namespace

Builtins peak_functions() {
  return {
      {"signal.find_peaks",
       "x:paired, height:paired=None, threshold:paired=None, distance=None, "
       "prominence:paired=None, width:paired=None, wlen=None, rel_height=0.5, "
       "plateau_size:paired=None",
       "The positions of the local maxima that meet the conditions, and a dict of their "
       "properties. A condition is a minimum, or a pair of bounds.",
       "signal.find_peaks([0, 2, 0, 5, 1, 3, 0], height=3)[0]",
       [](const Arguments& given) { return PeakSearch(given).run(); }},
      {"signal.peak_prominences", "x, peaks:array, wlen=None",
       "How far each peak stands above the higher of its two bases, and their positions.",
       "signal.peak_prominences([0, 5, 1, 3, 0], [1, 3])[0]",
       [](const Arguments& given) {
         const NodePtr x = samples_argument(given);
         return tuple_of_arrays(
             peak_prominences(x, peaks_argument(given, x), reach_argument(given)));
       }},
      {"signal.peak_widths",
       "x, peaks:array, rel_height=0.5, prominence_data:array=None, wlen=None",
       "The width of each peak, a fraction of its prominence down; that level; and the two ends.",
       "signal.peak_widths([0, 2, 4, 2, 0], [2])[0]", peak_widths},
  };
}

}  // namespace ndc::library::signal
