#include "engine/base/error.h"
#include "engine/exec/runners.h"

namespace ndc::exec {

void run_stage(const RoutineStage& stage, const StageOutputs& outputs, const Settings& settings) {
  const Routine& routine = stage.call->routine;
  const auto run = [&](std::span<StoredArray* const> results) {
    with_span(stage.call->span, [&] { routine.run(stage.operands, results, settings); });
  };
  if (!outputs.results.empty()) return run(outputs.results);
  StoredArray forwarded(routine.results.front());
  forwarded.send_to(*outputs.sinks.front());
  run(std::array{&forwarded});
}

StageSummary summarize(const RoutineStage& stage, const SinkTraits& /*sink*/,
                       const Settings& /*settings*/) {
  StageSummary summary{std::string(stage.call->routine.name), {}, {}};
  for (const SourcePtr& operand : stage.operands)
    summary.lines.push_back(formatted("from {} {}: {}", operand->type().dtype,
                                      operand->type().shape, operand->describe()));
  for (const ArrayType& type : stage.call->routine.results)
    summary.outputs.push_back(formatted("{} {}", type.dtype, type.shape));
  return summary;
}

}  // namespace ndc::exec
