#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/types/shape.h"

namespace ndc::ops {

/// What a kernel met that the user must hear about. Only the first two leave the result
/// unfinished.
enum class Fault : std::uint8_t {
  none,
  negative_integer_power,
  time_overflow,
  wrapped,
  nan_to_integer,
  lost_imaginary_part,
  overflowed_to_infinity,
};

/// Computes `count` elements from dense operands. `out` may be an operand of the same dtype, but
/// may not overlap one in any other way. That of an overflow-checked kernel may overlap none.
using Kernel = Fault (*)(const std::byte* const* operands, std::byte* out, Index count);

/// Combines each `x[i]` in turn with `out[i - distance]`, into `out[i]`, and checks for integer
/// overflow.
using RunningKernel = Fault (*)(const std::byte* x, std::byte* out, Index count, Index distance);

inline constexpr int max_operands = 3;

}  // namespace ndc::ops
