#include "engine/exec/run_plan.h"

#include <algorithm>

#include "engine/backends/cpu/nest_sources.h"
#include "engine/backends/device/device_array.h"
#include "engine/base/profile.h"
#include "engine/base/progress.h"
#include "engine/exec/device_runner.h"
#include "engine/exec/distribution.h"
#include "engine/exec/reshaping_sink.h"
#include "engine/exec/runners.h"
#include "engine/parallel/ranks/job.h"
#include "engine/parallel/scheduler.h"
#include "engine/parallel/shared_array.h"

namespace ndc::exec {
namespace {

/// Work on a small array that an earlier stage left in memory is not worth counting.
bool is_a_pass(const Stage& stage, const Settings& settings) {
  const auto is_large = [&](const Source* source) {
    return source->is_materialized() ? source->type().nbytes() > 16 * settings.tile_bytes
                                     : source->type().size() > 1;
  };
  const auto has_own_loop = [](const Instruction& instruction) {
    return instruction.as<ir::LoopIndex>() != nullptr || instruction.as<ir::Reduce>() != nullptr;
  };
  return std::ranges::any_of(stage.sources(), is_large) ||
         (stage.nest() != nullptr && std::ranges::any_of(stage.nest()->instructions, has_own_loop));
}

/// Null if the processor runs it.
device::Device* device_that_runs(const Stage& stage, std::span<Sink* const> sinks,
                                 const Settings& settings) {
  device::Device* const device = device_for_stages(settings);
  if (device == nullptr) return nullptr;
  const auto is_there = [](const Source& source) { return device::box_of(source) != nullptr; };
  const bool writes_there = !sinks.empty() && device::box_to_write(*sinks[0]) != nullptr;
  return why_on_processor(*device, stage, is_there, writes_there).empty() ? device : nullptr;
}

void execute(Stage stage, std::span<Sink* const> callers_sinks, const Settings& settings) {
  if (is_a_pass(stage, settings)) count_event(Event::pass);
  std::vector<Sink*> sinks;
  sinks.reserve(stage.sinks.size() + stage.results.size());
  for (const std::size_t number : stage.sinks) sinks.push_back(callers_sinks[number]);
  const Distribution distribution = parallel::is_collective()
                                        ? distribution_of(stage, use_of(sinks), settings)
                                        : Distribution::replicated;
  if (distribution != Distribution::replicated) parallel::agree_on("the plan", signature_of(stage));

  std::optional<ReshapingSink> reshaping;
  if (stage.reshaping)
    sinks[0] = &reshaping.emplace(stage.reshaping->from, *sinks[0], stage.reshaping->to);
  device::Device* const device = device_that_runs(stage, sinks, settings);
  std::vector<StoredArray*> results;
  for (const Stage::Result& result : stage.results) {
    sinks.push_back(results.emplace_back(result.array.get()));
    if (device != nullptr && !result.allocator &&
        device::allocate_on_device(*device, *result.array))
      continue;
    if (distribution == Distribution::replicated) {
      parallel::allocate_replicated(*result.array, result.allocator);
    } else {
      parallel::allocate_shared(*result.array, result.allocator);
    }
  }

  const auto run = [&] {
    if (device != nullptr) return run_on_device(*device, stage, {sinks, results}, settings);
    std::visit(
        [&](auto& work) {
          run_stage(std::move(work), {sinks, results}, settings);
        },
        stage.work);
  };
  if (distribution == Distribution::partitioned) {
    run();
  } else if (distribution == Distribution::root_only) {
    parallel::run_once(run);
  } else {
    const parallel::LocalScope local;
    run();
  }

  for (const Stage::Result& result : stage.results) {
    parallel::publish(*result.array);
    if (result.node) result.node->become_leaf(result.array);
  }
}

}  // namespace

PlanOptions plan_options(const Settings& settings, bool will_run) {
  device::Device* const device = device_for_stages(settings);
  return {settings, cpu::nest_source, will_run,
          device != nullptr ? device->shares().whole_input : 0};
}

void run_plan(Plan plan, std::span<Sink* const> sinks, const Settings& settings) {
  const auto size_of = [](const Stage& stage) { return Progress::is_enabled ? stage.bytes() : 0; };
  double total = 0;
  for (const Stage& stage : plan) total += size_of(stage);
  Progress progress(Progress::Unit::bytes, total);
  // Each stage is destroyed as it ends, which frees the results that only it was still to read.
  for (Stage& stage : plan) {
    progress.begin_part(size_of(stage));
    execute(std::move(stage), sinks, settings);
  }
}

}  // namespace ndc::exec
