#pragma once

#include "engine/types/time.h"
#include "io/conventions/cf_packing.h"
#include "io/conventions/convention.h"

// Numbers that stand for dates or durations under the CF conventions.

namespace ndc::io {

/// What the attributes `units` and `calendar` say, as in "days since 1850-01-01".
struct CfTimeUnits {
  Int128 nanoseconds = 0;  ///< In one unit.
  Int128 epoch = 0;        ///< In nanoseconds since 1970.
  DType dtype;             ///< Without a unit.

  /// Throws, saying why, if they have no exact meaning. Without "since" they are of durations.
  static CfTimeUnits parse(const std::string& units, const std::string& calendar);
};

/// The times that `stored` holds. They are in seconds, unless some need a shorter unit, and dates
/// of the standard calendar are NumPy's unless some are before 1582. To tell, it reads a short
/// array at once. Throws if one of its numbers is no time.
Decoded decode_cf_times(const SourcePtr& stored, const CfPacking& packing,
                        const CfTimeUnits& units);

/// Stores times of `dtype`, and refuses one that would not read back the same.
ElementEncoding cf_time_encoding(DType dtype, const CfPacking& packing, const CfTimeUnits& units,
                                 const std::string& address);

}  // namespace ndc::io
