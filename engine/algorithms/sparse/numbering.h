#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

/// Small numbers for the positions that are in use along an axis, which may be far longer than
/// memory. They keep the positions' order. Along a short axis they are the positions.
class Numbering {
 public:
  Numbering(const NodePtr& positions, Index length);

  /// Each number is less than this. Where positions are left out, the last number stands for them.
  Index count() const { return count_; }

  /// For positions that were among those given.
  NodePtr numbers_of(const NodePtr& positions) const;
  NodePtr positions_of(const NodePtr& numbers) const;

  /// From an array with a row for each position to one with a row for each number, and back.
  NodePtr narrowed(const NodePtr& rows) const;
  NodePtr spread(const NodePtr& rows) const;

 private:
  Index length_;
  Index count_;
  NodePtr used_ = nullptr;  ///< Ascending. Null if none is left out.
};

}  // namespace ndc::algorithms
