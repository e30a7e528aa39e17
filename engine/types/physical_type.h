#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace ndc {

/// How an element lies in memory. Several dtypes may share one: bool is a uint8, float16 is the
/// bits of a uint16, and a date is an int64. Code that only moves elements needs to know no more
/// than this.
enum class PhysicalType : std::uint8_t {
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  text,
  float32,
  float64,
  complex64,
  complex128,
};

inline constexpr int max_itemsize = 16;

inline constexpr std::array<std::uint8_t, 13> physical_sizes{1, 1,  2, 2, 4, 4, 8,
                                                             8, 16, 4, 8, 8, 16};

constexpr std::int64_t size_of(PhysicalType type) {
  return physical_sizes[static_cast<std::size_t>(type)];
}

constexpr bool is_floating(PhysicalType type) { return type >= PhysicalType::float32; }

}  // namespace ndc
