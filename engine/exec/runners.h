#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/parallel/workers.h"
#include "engine/plan/plan.h"
#include "engine/plan/tiling.h"

// Each kind of stage has a runner, in the file of its name, with these two functions.

namespace ndc::exec {

/// Where the outputs of a stage go.
struct StageOutputs {
  std::span<Sink* const> sinks;           ///< One for each output.
  std::span<StoredArray* const> results;  ///< The last of those, which the plan stores.
};

/// What tiles must suit where they are written.
struct SinkTraits {
  bool is_sequential = false;
  bool is_memory = false;
  Shape chunk = {};
};

/// How a stage would run, for --explain.
struct StageSummary {
  std::string heading;
  std::vector<std::string> lines;
  std::vector<std::string> outputs;  ///< What goes to each.
  std::optional<Index> tasks = {};   ///< How many there are to distribute, if that is known.
  std::string tiles = {};            ///< What follows the heading, if the processor runs it.
};

void run_stage(MapStage stage, const StageOutputs& outputs, const Settings& settings);
void run_stage(const ReduceStage& stage, const StageOutputs& outputs, const Settings& settings);
void run_stage(JointStage stage, const StageOutputs& outputs, const Settings& settings);
void run_stage(const RoutineStage& stage, const StageOutputs& outputs, const Settings& settings);

/// `sink` stands for the first output.
StageSummary summarize(const MapStage& stage, const SinkTraits& sink, const Settings& settings);
StageSummary summarize(const ReduceStage& stage, const SinkTraits& sink, const Settings& settings);
StageSummary summarize(const JointStage& stage, const SinkTraits& sink, const Settings& settings);
StageSummary summarize(const RoutineStage& stage, const SinkTraits& sink, const Settings& settings);

/// For a stage whose last outputs go into `reductions`.
StageSummary summarize_loop(const LoopNest& nest, std::span<const op::Reduce> reductions,
                            const TileGrid& grid, const parallel::Workers& workers, Index tasks);

}  // namespace ndc::exec
