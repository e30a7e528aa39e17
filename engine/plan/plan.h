#pragma once

#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "engine/plan/loop_nest.h"
#include "engine/storage/stored_array.h"

namespace ndc::plan {

/// Stores the one output of a nest.
struct MapStage {
  LoopNest nest;
};

/// Reduces each output of a nest, all along the same axes.
struct ReduceStage {
  LoopNest nest;
  std::vector<op::Reduce> reductions;
};

/// Stores the first outputs of a nest, and reduces the others to small results along any axes.
struct JointStage {
  LoopNest nest;
  std::vector<op::Reduce> reductions;
};

struct RoutineStage {
  std::shared_ptr<const op::Call::Shared> call;
  std::vector<SourcePtr> operands;
};

/// One pass over some arrays. Its outputs go first to the caller's `sinks`, and then to `results`.
struct Stage {
  /// Each kind has a runner in engine/exec.
  using Work = std::variant<MapStage, ReduceStage, JointStage, RoutineStage>;

  struct Result {
    std::shared_ptr<StoredArray> array;
    NodePtr node = nullptr;  ///< Becomes a leaf over the array, if there is one.
    AllocatorPtr allocator = nullptr;
  };

  struct Reshaping {
    Shape from;
    ArrayType to;
  };

  Work work;
  std::vector<std::size_t> sinks = {};  ///< By their numbers.
  std::vector<Result> results = {};
  /// If set, the one sink takes the same elements in another shape.
  std::optional<Reshaping> reshaping = {};

  /// Null if the work is not a loop.
  const LoopNest* nest() const;
  /// Those of the nest's last outputs.
  std::span<const op::Reduce> reductions() const;
  /// What it reads, other than in inner loops.
  std::vector<const Source*> sources() const;
  /// What it reads, or else writes.
  double bytes() const;
};

/// Each stage reads only what earlier ones have stored. No choice in a plan depends on the threads
/// or the memory budget, except how a stage reaches a Sink.
using Plan = std::vector<Stage>;

}  // namespace ndc::plan
