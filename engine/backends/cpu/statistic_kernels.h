#pragma once

#include "engine/backends/cpu/reducer.h"
#include "engine/ops/statistic.h"

namespace ndc::cpu {

/// Consecutive rows that belong to one group.
struct GroupRun {
  Index start;
  Index rows;
  Index group;
};

/// Some rows of a matrix, and the windows over them that are wanted.
struct RollingRows {
  const std::byte* data;
  Index rows;    ///< Any before or after these count as gaps.
  Index stride;  ///< In elements, also between the rows of the result.
  Index width;

  Index window;
  Index first;  ///< The row at which the first window begins. It may be negative.
  Index count;
  Index phase;  ///< The number of that window in the whole array, modulo `window`.
};

/// One kind of Statistic, of float32 or float64, with results in the same dtype. A column's result
/// depends on no other column, nor on how its rows are divided among calls.
struct StatisticKernels {
  /// Each is of doubles. The states start as zero bytes.
  static constexpr Index planes = 3;

  /// Adds dense rows of `width` to the states, of which each group has `width` in a row.
  void (*add_runs)(const ops::Statistic&, const std::byte* data, Index width, const GroupRun* runs,
                   Index run_count, States);
  void (*finish)(const ops::Statistic&, States, std::byte* out, Index count);

  /// It needs `width` states for each window, up to `window` of them, and for one more.
  void (*roll)(const ops::Statistic&, const RollingRows&, States, std::byte* out);
};

}  // namespace ndc::cpu
