#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/plan/loop_nest.h"
#include "engine/storage/buffer.h"
#include "engine/storage/stored_array.h"

namespace ndc {

/// One pass over the inputs of a Fusion, or one call of a Routine.
struct Stage {
  struct Result {
    std::shared_ptr<StoredArray> array;
    NodePtr node = nullptr;  ///< Settles on the array, if there is one.
    AllocatorPtr allocator = nullptr;
  };

  Fusion fusion;

  /// For the last outputs of the fusion. With none, the outputs are stored as they are.
  std::vector<op::Reduce> reductions;
  /// For the outputs that follow those with `sinks`.
  std::vector<Result> results;
  /// If set, it makes the results from `operands`, and the fusion is empty.
  std::shared_ptr<const op::Call::Shared> call = nullptr;
  std::vector<SourcePtr> operands = {};
  /// The caller's sinks to which the first outputs go, by their numbers.
  std::vector<std::size_t> sinks = {};
  /// If set, the one sink takes the same elements as an array of this type.
  std::optional<ArrayType> reshaped_to = std::nullopt;

  /// Whether its outputs go different ways.
  bool is_joint() const;
};

/// Each stage reads only what earlier ones have stored. No choice in a plan depends on the threads
/// or the memory budget, except how a stage reaches a Sink.
using Plan = std::vector<Stage>;

/// A plan after which each root is a leaf.
Plan plan_to_materialize(std::span<const NodePtr> roots);

/// A plan that writes each root, of which none is empty, to the sink of its number. `first_sink`
/// matters where it is the only one, as a sequential sink must be. A plan that will run adds to the
/// Node::work_spent() of what it does not keep.
Plan plan_to_write(std::span<const NodePtr> roots, SinkKind first_sink, bool will_run = true);

}  // namespace ndc
