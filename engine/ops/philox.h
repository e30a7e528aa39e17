#pragma once

#include <array>
#include <cstdint>
#include <istream>

// Random123 needs only <istream>, but includes <iostream>, whose initialiser would take a twentieth
// of the shortest runs.
#pragma push_macro("_GLIBCXX_IOSTREAM")
#define _GLIBCXX_IOSTREAM 1  // NOLINT(bugprone-reserved-identifier)
#include <Random123/philox.h>
#pragma pop_macro("_GLIBCXX_IOSTREAM")

#include "engine/ops/random_seed.h"

namespace ndc::ops {

/// So that one seed gives unrelated arrays for different purposes.
enum class Purpose : std::uint8_t {
  fraction,
  radius,
  angle,
  offset_high,
  offset_low,
  shuffle,
  sampling
};

/// Four random words that depend only on the arguments.
inline std::array<std::uint64_t, 4> philox(std::uint64_t position, Purpose purpose, RandomSeed seed,
                                           std::uint64_t round = 0) {
  const auto words = r123::Philox4x64()(
      {{position, seed.draw, static_cast<std::uint64_t>(purpose), round}}, {{seed.key, 0}});
  return {words[0], words[1], words[2], words[3]};
}

}  // namespace ndc::ops
