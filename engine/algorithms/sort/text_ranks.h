#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// Text as numbers that sort as it does, by code point. The distinct strings are found at once,
/// and held in memory. Missing strings share the rank of empty ones, which stands for a missing
/// string only if none is empty.
struct RankedText {
  explicit RankedText(const NodePtr& text);

  /// The strings that have such ranks.
  NodePtr at(const NodePtr& some_ranks) const;

  NodePtr distinct;  ///< In order.
  NodePtr ranks;     ///< Each string's position among those.
  bool has_missing = false;
};

}  // namespace ndc::algorithms
