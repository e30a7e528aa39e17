#include "engine/plan/plan.h"

#include "engine/plan/costs.h"

namespace ndc::plan {

const LoopNest* Stage::nest() const {
  const auto nest_of = [](const auto& kind) -> const LoopNest* {
    if constexpr (requires { kind.nest; }) return &kind.nest;
    return nullptr;
  };
  return std::visit(nest_of, work);
}

std::span<const op::Reduce> Stage::reductions() const {
  const auto reductions_of = [](const auto& kind) -> std::span<const op::Reduce> {
    if constexpr (requires { kind.reductions; }) return kind.reductions;
    return {};
  };
  return std::visit(reductions_of, work);
}

std::vector<const Source*> Stage::sources() const {
  std::vector<const Source*> all;
  if (const LoopNest* loop = nest()) {
    for_each_instruction<ir::Load>(*loop,
                                   [&](const ir::Load& load) { all.push_back(load.source.get()); });
  } else {
    for (const SourcePtr& operand : std::get<RoutineStage>(work).operands)
      all.push_back(operand.get());
  }
  return all;
}

double Stage::bytes() const {
  if (const LoopNest* loop = nest()) return bytes_read(*loop);
  double read = 0;
  for (const Source* source : sources()) read += static_cast<double>(source->type().nbytes());
  const Routine& routine = std::get<RoutineStage>(work).call->routine;
  return std::max(read, static_cast<double>(routine.results.front().nbytes()));
}

}  // namespace ndc::plan
