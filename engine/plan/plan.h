#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/core/buffer.h"
#include "engine/core/stored_array.h"
#include "engine/vm/program.h"

namespace ndc {

/// One pass over the inputs of a Fusion, or one call of a Routine.
struct Stage {
  struct Result {
    std::shared_ptr<StoredArray> array;
    NodePtr node = nullptr;  ///< Settles on the array, if there is one.
    AllocatorPtr allocator = nullptr;
  };

  Fusion fusion;

  /// One for each output of the fusion. With none, its only output is stored as it is.
  std::vector<op::Reduce> reductions;

  /// One for each output, or none if the stage writes to the caller's Sink.
  std::vector<Result> results;
  /// If set, it makes the results from `operands`, and the fusion is empty.
  std::shared_ptr<const op::Call::Shared> call = nullptr;
  std::vector<SourcePtr> operands = {};
};

/// Each stage reads only what earlier ones have stored. No choice in a plan depends on the threads
/// or the memory budget, except how the last stage reaches a Sink.
using Plan = std::vector<Stage>;

/// A plan after which each root is a leaf.
Plan plan_to_keep(std::span<const NodePtr> roots);

/// A plan whose last stage writes `root`, which must not be empty, to a Sink. One that
/// will run adds to the Node::work_spent() of what it does not keep.
Plan plan_to_write(const NodePtr& root, bool sequential_sink, bool will_run = true);

}  // namespace ndc
