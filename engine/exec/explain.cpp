#include <set>

#include "engine/backends/device/device_array.h"
#include "engine/base/text.h"
#include "engine/exec/configuration.h"
#include "engine/exec/device_runner.h"
#include "engine/exec/distribution.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/run_plan.h"
#include "engine/exec/runners.h"
#include "engine/graph/rewrites.h"
#include "engine/parallel/ranks/job.h"
#include "engine/parallel/shared_array.h"
#include "engine/plan/listing.h"

namespace ndc::exec {
namespace {

bool would_be_in_file(const StoredArray& array, Distribution distribution) {
  return distribution == Distribution::replicated ? array.would_spill()
                                                  : parallel::would_share_a_file(array);
}

std::string result_line(const StoredArray& array, const std::string& value,
                        Distribution distribution, bool is_on_device) {
  return formatted("  {} <- {}  # {} {}\n", array.describe(), value,
                   byte_size_text(array.type().nbytes()),
                   is_on_device                               ? "on the device"
                   : !would_be_in_file(array, distribution)   ? "in memory"
                   : distribution == Distribution::replicated ? "in a spill file"
                                                              : "in the scratch folder");
}

std::string ranks_line(const Stage& stage, Distribution distribution, std::optional<Index> tasks) {
  if (!parallel::Job::is_running()) return "";
  if (distribution == Distribution::replicated) return "  every rank runs all of it\n";
  if (distribution == Distribution::partitioned && tasks != 1) return "  the ranks share it\n";
  return is_worth_distributing(stage.bytes(), settings())
             ? "  one rank runs it: it cannot be divided\n"
             : "  one rank runs it: it is small\n";
}

/// Follows which stages of a plan the device would run, and which results would stay there.
class DevicePlacement {
 public:
  explicit DevicePlacement(device::Device* device) : device_(device) {}

  /// A line that says where it runs. That is left out without a device.
  std::string add(const Stage& stage) {
    if (device_ == nullptr) return "";
    const auto is_there = [&](const Source& source) {
      return has(source) || device::box_of(source) != nullptr;
    };
    const std::string reason = why_on_processor(*device_, stage, is_there, false);
    runs_last_stage_ = reason.empty();
    if (!runs_last_stage_) return formatted("  runs on the processor: {}\n", reason);
    for (const Stage::Result& result : stage.results) {
      const Index bytes = bytes_kept_ + result.array->type().nbytes();
      if (!result.array->may_spill() || !device_->has_room_to_keep(bytes)) continue;
      results_.insert(result.array.get());
      bytes_kept_ = bytes;
    }
    return formatted("  runs on {}\n", device_->info().name);
  }

  bool runs_last_stage() const { return runs_last_stage_; }
  bool has(const Source& result) const { return results_.contains(&result); }

 private:
  device::Device* device_;
  bool runs_last_stage_ = false;
  Index bytes_kept_ = 0;
  std::set<const Source*> results_;
};

std::string explain_stage(const Stage& stage, const std::string& sink_name, SinkKind sink,
                          Distribution distribution, DevicePlacement& device) {
  const bool is_last = !stage.sinks.empty();
  const SinkTraits traits{is_last && sink == SinkKind::sequential,
                          !is_last && !would_be_in_file(*stage.results[0].array, distribution)};
  const StageSummary summary =
      std::visit([&](const auto& work) { return summarize(work, traits, settings()); }, stage.work);
  const std::string place = device.add(stage);
  std::string text =
      formatted("{}{}\n{}{}", summary.heading, device.runs_last_stage() ? "" : summary.tiles, place,
                ranks_line(stage, distribution, summary.tasks));
  for (const std::string& line : summary.lines) text += formatted("  {}\n", line);
  auto output = summary.outputs.begin();
  if (is_last) text += formatted("  {} <- {}\n", sink_name, *output++);
  for (const Stage::Result& result : stage.results)
    text += result_line(*result.array, *output++, distribution, device.has(*result.array));
  return text;
}

}  // namespace

StageSummary summarize_loop(const LoopNest& nest, std::span<const op::Reduce> reductions,
                            const TileGrid& grid, const parallel::Workers& workers, Index tasks) {
  std::vector<std::string> outputs;
  outputs.reserve(nest.outputs.size());
  for (const int reg : nest.outputs) outputs.push_back(formatted("r{}", reg));
  auto reduced = outputs.end() - std::ssize(reductions);
  for (const op::Reduce& reduce : reductions) {
    *reduced = formatted("{}({}, axis={})", reduce.reduction.name(), *reduced, reduce.axes);
    ++reduced;
  }
  return {formatted("{} {}", reductions.empty() ? "map" : "reduce", nest.shape),
          list_instructions(nest), std::move(outputs), tasks,
          formatted(" in {} of {}, {}, {} of working memory", counted(grid.tile_count(), "tile"),
                    grid.tile_shape(), counted(workers.threads, "thread"),
                    byte_size_text(workers.working_bytes))};
}

std::string explain_write(const NodePtr& array, const std::string& sink_name, SinkKind sink,
                          SinkUse use) {
  std::string text = formatted("plan for {}: {} {}\n", sink_name, array->dtype(), array->shape());
  if (array->size() == 0) return text;
  const Plan plan = plan_to_write({&array, 1}, sink, plan_options(settings(), false));
  for (const std::string_view rule : rewrites_in(array)) text += formatted("rewrite: {}\n", rule);
  int number = 0;
  DevicePlacement device(device_for_stages(settings()));
  for (const Stage& stage : plan) {
    const Distribution distribution =
        parallel::Job::is_running()
            ? distribution_of(stage, stage.sinks.empty() ? SinkUse::none : use, settings())
            : Distribution::replicated;
    text += formatted("stage {}: {}", ++number,
                      explain_stage(stage, sink_name, sink, distribution, device));
  }
  return text;
}

}  // namespace ndc::exec
