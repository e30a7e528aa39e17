#pragma once

#include <cstdint>

namespace ndc::ops {

/// What a grouped or a rolling reduction can give in one pass over data with gaps.
struct Statistic {
  enum class Kind : std::uint8_t { count, sum, mean, variance, minimum, maximum };

  Kind kind = Kind::mean;
  bool skips_nan = true;  ///< If not, one NaN makes the result NaN.
  double min_count = 1;   ///< With fewer values than this, the result is NaN.
  double ddof = 0;
};

}  // namespace ndc::ops
