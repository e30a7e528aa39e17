#pragma once

#include "engine/graph/node.h"

namespace ndc::algorithms {

// The driver for work on whole rows or matrices. The last axes of each operand are its lane; the
// axes before them broadcast, and are cut into batches for the threads.

struct LaneOperand {
  NodePtr array;
  int lane_axes = 1;
};

/// Some lanes of each operand and result, dense and in C order. Operands are copies, and may be
/// changed.
struct LaneBatch {
  struct Lanes {
    std::byte* data;
    Index lane_bytes;

    template <class T>
    T* at(Index lane) const {
      return reinterpret_cast<T*>(data + lane * lane_bytes);
    }
  };

  Index count = 0;
  std::vector<Lanes> operands;
  std::vector<Lanes> results;
  Region region;  ///< Of the axes before the lanes.
};

struct LaneWork {
  std::string_view name;
  std::vector<ArrayType> results;  ///< Of one lane.
  Index workspace_bytes = 0;       ///< What `run` allocates, whatever the number of lanes.
  /// If there is only one lane in all, it is not called from a task, and so may start its own.
  std::function<void(const LaneBatch&)> run;
  Index lanes_at_once = 1;  ///< Batches are best a multiple of this.
};

/// When it runs, it refuses at once if one lane does not fit in the budget.
std::vector<NodePtr> map_lanes(const std::vector<LaneOperand>& operands, LaneWork work);

/// The same from rows to rows, as a derived source, so that nothing is stored. Rows that are too
/// long for that go to map_lanes().
NodePtr map_rows_lazily(const NodePtr& array, const LaneWork& work);

}  // namespace ndc::algorithms
