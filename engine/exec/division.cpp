#include "engine/exec/division.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/plan/costs.h"

namespace ndc {
namespace {

double result_bytes_of(const Stage& stage) {
  double bytes = 0;
  for (const Stage::Result& result : stage.results)
    bytes += static_cast<double>(result.array->type().nbytes());
  return bytes;
}

/// A step from small arrays in memory to another takes less time than exchanging its result.
bool is_cheap_step(const Stage& stage, const Settings& settings) {
  const auto* map = std::get_if<MapStage>(&stage.work);
  return map != nullptr && stage.sinks.empty() && has_only_materialized_inputs(map->nest) &&
         result_bytes_of(stage) <= static_cast<double>(16 * settings.tile_bytes);
}

}  // namespace

Audience audience_of(std::span<Sink* const> sinks) {
  if (sinks.empty()) return Audience::nobody;
  if (std::ranges::all_of(sinks, &Sink::is_shared)) return Audience::one_sink;
  return StageOption::is_printing && sinks[0]->is_sequential() ? Audience::first_rank
                                                               : Audience::each_rank;
}

Division division_of(const Stage& stage, Audience audience, const Settings& settings) {
  if (audience == Audience::each_rank) return Division::every_rank;
  if (StageOption::is_undivided) return Division::first_rank;
  if (!is_worth_sharing(std::max(stage.bytes(), result_bytes_of(stage)), settings) ||
      is_cheap_step(stage, settings))
    return audience == Audience::one_sink ? Division::first_rank : Division::every_rank;
  const auto* call = std::get_if<RoutineStage>(&stage.work);
  if (call == nullptr) return Division::shared;
  const auto& divides = call->call->routine.divides;
  return divides && divides(call->operands, settings) ? Division::shared : Division::first_rank;
}

bool is_worth_sharing(double bytes, const Settings& settings) {
  return bytes > static_cast<double>(settings.tile_bytes);
}

std::string facts_about(const Stage& stage) {
  std::string facts =
      formatted("{} {} {}", stage.work.index(), stage.results.size(), stage.sinks.size());
  if (const LoopNest* nest = stage.nest())
    facts += formatted(" {} {}", nest->shape, nest->instructions.size());
  for (const Source* source : stage.sources())
    facts += formatted(" {} {} {}", source->describe(), source->type().dtype, source->type().shape);
  return facts;
}

}  // namespace ndc
