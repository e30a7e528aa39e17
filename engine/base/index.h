#pragma once

#include <cstdint>

#include "engine/base/namespaces.h"

namespace ndc {

/// A length, position or number of bytes.
using Index = std::int64_t;

inline constexpr Index kibibyte = 1024;
inline constexpr Index mebibyte = 1024 * kibibyte;
inline constexpr Index huge_page = 2 * mebibyte;

constexpr Index ceil_div(Index count, Index unit) { return count / unit + (count % unit != 0); }
constexpr Index round_up(Index count, Index unit) { return ceil_div(count, unit) * unit; }

}  // namespace ndc
