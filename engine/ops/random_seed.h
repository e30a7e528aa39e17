#pragma once

#include <cstdint>

namespace ndc::ops {

struct RandomSeed {
  std::uint64_t key = 0;
  std::uint64_t draw = 0;  ///< Tells apart the arrays that are drawn with one key.
};

}  // namespace ndc::ops
