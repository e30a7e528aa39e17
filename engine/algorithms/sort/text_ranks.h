#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// Text as numbers that sort as it does, by code point. The distinct strings are found at once,
/// and held in memory.
struct RankedText {
  explicit RankedText(const NodePtr& text);

  /// The strings that have such ranks.
  NodePtr at(const NodePtr& some_ranks) const;

  NodePtr distinct;  ///< In order.
  NodePtr ranks;     ///< Each string's position among those.
};

}  // namespace ndc::algorithms
