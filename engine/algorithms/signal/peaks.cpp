#include "engine/algorithms/signal/peaks.h"

#include <algorithm>

#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/lanes.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/base/interrupt.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/graph/reductions.h"
#include "engine/graph/views.h"

namespace ndc::algorithms {
namespace {

/// Random access to a stored vector of float64, through a direct-mapped cache if it has spilled.
class PagedVector {
 public:
  static constexpr Index page = 512;
  static constexpr Index slots = 64;
  static constexpr Index bytes = slots * page * Index{sizeof(double)};

  PagedVector(const Source& source, ScratchFrame& frame)
      : source_(source),
        resident_(reinterpret_cast<const double*>(source.resident())),
        cache_(reinterpret_cast<double*>(frame.take(bytes))) {
    held_.fill(-1);
  }

  double operator[](Index position) {
    if (resident_ != nullptr) return resident_[position];
    const Index number = position / page;
    double* const slot = cache_ + number % slots * page;
    if (std::exchange(held_[number % slots], number) != number) {
      source_.read({{number * page, std::min(page, source_.type().size() - number * page)}},
                   reinterpret_cast<std::byte*>(slot));
    }
    return slot[position % page];
  }

 private:
  const Source& source_;
  const double* resident_;
  double* cache_;
  std::array<Index, slots> held_{};
};

SourcePtr stored_vector(const NodePtr& x) { return exec::readable_source(materialized(x)); }

/// The extremes of blocks let a walk pass over a block without reading it. Each level of them has
/// blocks of 2 ** block_bits of the level below, and the lowest level is the samples.
constexpr int block_bits = 5;

struct Valleys {
  std::vector<PagedVector> lows;
  std::vector<PagedVector> highs;

  /// The first of the lowest samples from `peak` to `end`, before any that is higher than the peak.
  Index base(Index peak, Index end, Index direction) {
    const auto span = [](int level) { return Index{1} << (block_bits * level); };
    const double height = lows[0][peak];
    double lowest = height;
    Index found = peak;
    int found_level = 0;
    for (Index at = peak; (end - at) * direction >= 0;) {
      const auto skips = [&](int level) {
        return level < std::ssize(lows) && (at + (direction > 0 ? 0 : 1)) % span(level) == 0 &&
               (end - at) * direction >= span(level) && highs[level][at / span(level)] <= height;
      };
      int level = 0;
      while (skips(level + 1)) ++level;
      const double low = lows[level][at / span(level)];
      if (!(low <= height)) break;
      if (low < lowest) std::tie(lowest, found, found_level) = std::tuple(low, at, level);
      at += direction * span(level);
    }
    while (found_level-- > 0) {
      while (lows[found_level][found / span(found_level)] > lowest)
        found += direction * span(found_level);
    }
    return found;
  }
};

double crossing(PagedVector& x, Index peak, Index base, double level) {
  const Index direction = base < peak ? -1 : 1;
  Index at = peak;
  while (at != base && level < x[at]) at += direction;
  const double past =
      at != peak && x[at] < level ? (level - x[at]) / (x[at - direction] - x[at]) : 0;
  return static_cast<double>(at) - static_cast<double>(direction) * past;
}

}  // namespace

std::pair<NodePtr, NodePtr> local_maxima(const NodePtr& x) {
  const NodePtr before = slice_along(x, 0, 0, -1);
  const NodePtr after = slice_along(x, 0, 1);
  const NodePtr positions = counting(after->size()) + 1;
  const auto is_rise_and_then = [&](const NodePtr& steps) {
    return slice_along(less(before, after), 0, 0, -1) & slice_along(steps, 0, 1);
  };
  // Without plateaus, nothing but the peaks need be stored.
  if (!exec::holds_anywhere(is_rise_and_then(equal(before, after)))) {
    const NodePtr peaks =
        selected(slice_along(positions, 0, 0, -1), is_rise_and_then(less(after, before)));
    return {peaks, peaks};
  }
  // Where each change arrives: positive for a rise, negative for a fall, and 0 beside a NaN.
  const NodePtr changes =
      selected(where(less(before, after), positions, where(less(after, before), -positions, 0)),
               not_equal(before, after));
  const NodePtr first = slice_along(changes, 0, 0, -1);
  const NodePtr next = slice_along(changes, 0, 1);
  const NodePtr is_peak = less(0, first) & less(next, 0);
  return {selected(first, is_peak), selected(-next - 1, is_peak)};
}

NodePtr spaced_peaks(const NodePtr& peaks, const NodePtr& heights, Index distance) {
  const Index count = peaks->size();
  const auto run = [=](const LaneBatch& lanes) {
    const Index* positions = lanes.operands[0].at<Index>(0);
    bool* const remains = lanes.results[0].at<bool>(0);
    std::fill_n(remains, count, true);
    for (Index rank = count - 1; rank >= 0; --rank) {
      throw_if_interrupted();
      const Index peak = lanes.operands[1].at<Index>(0)[rank];
      if (!remains[peak]) continue;
      for (const Index direction : {-1, 1}) {
        for (Index other = peak + direction;
             other >= 0 && other < count && std::abs(positions[other] - positions[peak]) < distance;
             other += direction)
          remains[other] = false;
      }
    }
  };
  return map_lanes({{peaks}, {sorting_positions(heights)}},
                   {"choosing peaks by their distance", {{DType::boolean, {count}}}, 0, run})[0];
}

std::vector<NodePtr> peak_prominences(const NodePtr& x, const NodePtr& peaks, Index reach) {
  const SourcePtr samples = stored_vector(x);
  std::vector<SourcePtr> lows{samples};
  std::vector<SourcePtr> highs{samples};
  for (Index blocks = x->size() >> block_bits; blocks > 0; blocks >>= block_bits) {
    const auto rows_of = [&](const SourcePtr& level) {
      return reshape(slice_along(make_leaf(level), 0, 0, blocks << block_bits), {blocks, -1});
    };
    lows.push_back(stored_vector(reduce_min(rows_of(lows.back()), along(1))));
    highs.push_back(stored_vector(reduce_max(rows_of(highs.back()), along(1))));
  }
  const auto run = [=](const LaneBatch& lanes) {
    ScratchFrame frame;
    Valleys valleys;
    for (const SourcePtr& level : lows) valleys.lows.emplace_back(*level, frame);
    for (const SourcePtr& level : highs) valleys.highs.emplace_back(*level, frame);
    PagedVector& values = valleys.lows[0];
    for (Index lane = 0; lane < lanes.count; ++lane) {
      throw_if_interrupted();
      const Index peak = *lanes.operands[0].at<Index>(lane);
      const Index left = valleys.base(peak, peak - std::min(reach, peak), -1);
      const Index right =
          valleys.base(peak, peak + std::min(reach, samples->type().size() - 1 - peak), 1);
      *lanes.results[0].at<double>(lane) = values[peak] - std::max(values[left], values[right]);
      *lanes.results[1].at<Index>(lane) = left;
      *lanes.results[2].at<Index>(lane) = right;
    }
  };
  const ArrayType position{DType::int64, {}};
  return map_lanes({{peaks, 0}}, {"the prominence of peaks",
                                  {{DType::float64, {}}, position, position},
                                  2 * std::ssize(lows) * PagedVector::bytes,
                                  run});
}

std::vector<NodePtr> level_crossings(const NodePtr& x, const NodePtr& peaks, const NodePtr& levels,
                                     const NodePtr& left_bases, const NodePtr& right_bases) {
  const auto run = [samples = stored_vector(x)](const LaneBatch& lanes) {
    ScratchFrame frame;
    PagedVector paged(*samples, frame);
    for (Index lane = 0; lane < lanes.count; ++lane) {
      throw_if_interrupted();
      for (const int side : {0, 1}) {
        *lanes.results[side].at<double>(lane) = crossing(paged, *lanes.operands[0].at<Index>(lane),
                                                         *lanes.operands[2 + side].at<Index>(lane),
                                                         *lanes.operands[1].at<double>(lane));
      }
    }
  };
  const ArrayType position{DType::float64, {}};
  return map_lanes({{peaks, 0}, {levels, 0}, {left_bases, 0}, {right_bases, 0}},
                   {"the width of peaks", {position, position}, PagedVector::bytes, run});
}

}  // namespace ndc::algorithms
