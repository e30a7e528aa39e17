#include "engine/exec/distribution.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/plan/costs.h"

namespace ndc::exec {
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

bool has_text(const Stage& stage) {
  const auto is_of_text = [](const Source* source) { return is_text(source->type().dtype); };
  return std::ranges::any_of(stage.sources(), is_of_text) ||
         std::ranges::any_of(stage.results, is_of_text,
                             [](const Stage::Result& result) { return result.array.get(); });
}

}  // namespace

SinkUse use_of(std::span<Sink* const> sinks) {
  if (sinks.empty()) return SinkUse::none;
  if (std::ranges::all_of(sinks, &Sink::is_shared)) return SinkUse::saved;
  return StageOption::is_printing && sinks[0]->is_sequential() ? SinkUse::printed
                                                               : SinkUse::consumed;
}

Distribution distribution_of(const Stage& stage, SinkUse use, const Settings& settings) {
  if (use == SinkUse::consumed) return Distribution::replicated;
  // Text points into the memory of its own process.
  if (has_text(stage))
    return use == SinkUse::saved && stage.results.empty() ? Distribution::root_only
                                                          : Distribution::replicated;
  if (StageOption::is_serial) return Distribution::root_only;
  if (!is_worth_distributing(std::max(stage.bytes(), result_bytes_of(stage)), settings) ||
      is_cheap_step(stage, settings))
    return use == SinkUse::saved ? Distribution::root_only : Distribution::replicated;
  const auto* call = std::get_if<RoutineStage>(&stage.work);
  if (call == nullptr) return Distribution::partitioned;
  const auto& divides = call->call->routine.divides;
  return divides && divides(call->operands, settings) ? Distribution::partitioned
                                                      : Distribution::root_only;
}

bool is_worth_distributing(double bytes, const Settings& settings) {
  return bytes > static_cast<double>(settings.tile_bytes);
}

std::string signature_of(const Stage& stage) {
  std::string facts =
      formatted("{} {} {}", stage.work.index(), stage.results.size(), stage.sinks.size());
  if (const LoopNest* nest = stage.nest())
    facts += formatted(" {} {}", nest->shape, nest->instructions.size());
  for (const Source* source : stage.sources())
    facts += formatted(" {} {} {}", source->describe(), source->type().dtype, source->type().shape);
  return facts;
}

}  // namespace ndc::exec
