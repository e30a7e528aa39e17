#include "engine/exec/division.h"

#include <algorithm>

#include "engine/base/text.h"

namespace ndc {
namespace {

double result_bytes_of(const Stage& stage) {
  double bytes = 0;
  for (const Stage::Result& result : stage.results)
    bytes += static_cast<double>(result.array->type().nbytes());
  return bytes;
}

/// A step from small arrays in memory to another takes less time than exchanging its result.
bool is_cheap_step(const Stage& stage) {
  const auto most_bytes = static_cast<double>(16 * settings().tile_bytes);
  return !stage.call && stage.reductions.empty() && stage.sinks.empty() &&
         stage.fusion.has_only_materialized_inputs() && result_bytes_of(stage) <= most_bytes;
}

}  // namespace

Audience audience_of(std::span<Sink* const> sinks) {
  if (sinks.empty()) return Audience::nobody;
  if (std::all_of(sinks.begin(), sinks.end(), std::mem_fn(&Sink::is_shared)))
    return Audience::one_sink;
  return StageOption::is_printing && sinks[0]->is_sequential() ? Audience::first_rank
                                                               : Audience::each_rank;
}

Division division_of(const Stage& stage, Audience audience) {
  if (audience == Audience::each_rank) return Division::every_rank;
  if (StageOption::is_undivided) return Division::first_rank;
  if (!is_worth_sharing(std::max(bytes_of(stage), result_bytes_of(stage))) || is_cheap_step(stage))
    return audience == Audience::one_sink ? Division::first_rank : Division::every_rank;
  if (!stage.call) return Division::shared;
  const auto& divides = stage.call->routine.divides;
  return divides && divides(stage.operands) ? Division::shared : Division::first_rank;
}

double bytes_of(const Stage& stage) {
  double bytes = 0;
  for (const SourcePtr& operand : stage.operands)
    bytes += static_cast<double>(operand->type().nbytes());
  if (stage.call) return bytes;
  const Fusion& fusion = stage.fusion;
  for (const Input& input : fusion.inputs) {
    bytes += static_cast<double>(element_count(varying_shape(input.map, fusion.shape))) *
             static_cast<double>(itemsize(input.source->type().dtype));
  }
  return std::max(bytes, static_cast<double>(element_count(fusion.shape)));
}

bool is_worth_sharing(double bytes) { return bytes > static_cast<double>(settings().tile_bytes); }

std::string facts_about(const Stage& stage) {
  std::string facts = formatted("{} {} {} {}", stage.call ? stage.call->routine.name : "",
                                stage.fusion.shape, stage.results.size(), stage.sinks.size());
  const auto add = [&](const Source& source) {
    facts += formatted(" {} {} {}", source.describe(), source.type().dtype, source.type().shape);
  };
  for (const SourcePtr& operand : stage.operands) add(*operand);
  for (const Input& input : stage.fusion.inputs) add(*input.source);
  return facts;
}

}  // namespace ndc
