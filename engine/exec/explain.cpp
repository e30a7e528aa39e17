#include "engine/base/text.h"
#include "engine/exec/division.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/joint_stage.h"
#include "engine/exec/reduce_stage.h"
#include "engine/exec/store_stage.h"
#include "engine/parallel/ranks/job.h"
#include "engine/parallel/shared_array.h"
#include "engine/plan/listing.h"
#include "engine/plan/plan.h"

namespace ndc {
namespace {

std::string heading(const Stage& stage, const TileGrid& grid, const Workers& workers) {
  return formatted("{} in {} of {}, {}, {} of working memory\n", stage.fusion.shape,
                   counted(grid.tile_count(), "tile"), grid.tile_shape(),
                   counted(workers.threads, "thread"), byte_size_text(workers.working_bytes));
}

bool would_be_in_file(const StoredArray& array, Division division) {
  return division == Division::every_rank ? array.would_spill() : would_share_a_file(array);
}

std::string result_line(const StoredArray& array, const std::string& value, Division division) {
  return formatted("  {} <- {}  # {} {}\n", array.describe(), value,
                   byte_size_text(array.type().nbytes()),
                   !would_be_in_file(array, division) ? "in memory"
                   : division == Division::every_rank ? "in a spill file"
                                                      : "in the scratch folder");
}

/// `parts` is how many there are for the ranks to share, if that is known.
std::string ranks_line(const Stage& stage, Division division, std::optional<Index> parts = {}) {
  if (!Job::is_running()) return "";
  if (division == Division::every_rank) return "  every rank runs all of it\n";
  if (division == Division::shared && parts != 1) return "  the ranks share it\n";
  return is_worth_sharing(bytes_of(stage)) ? "  one rank runs it: it cannot be divided\n"
                                           : "  one rank runs it: it is small\n";
}

std::string explain_call(const Stage& stage, const std::string& sink_name, Division division) {
  std::string text = formatted("{}\n{}", stage.call->routine.name, ranks_line(stage, division));
  for (const SourcePtr& operand : stage.operands)
    text += formatted("  from {} {}: {}\n", operand->type().dtype, operand->type().shape,
                      operand->describe());
  for (const Stage::Result& result : stage.results) {
    const ArrayType& type = result.array->type();
    const std::string value = formatted("{} {}", type.dtype, type.shape);
    text += stage.sinks.empty() ? result_line(*result.array, value, division)
                                : formatted("  {} <- {}\n", sink_name, value);
  }
  return text;
}

std::string explain_stage(const Stage& stage, const std::string& sink_name, bool sequential_sink,
                          Division division) {
  if (stage.call) return explain_call(stage, sink_name, division);
  std::string text;
  if (stage.is_joint()) {
    const JointStage joint(stage.fusion, {}, stage.reductions);
    text = "reduce " + heading(stage, joint.grid(), joint.workers()) +
           ranks_line(stage, division, joint.grid().cell_count());
  } else if (stage.reductions.empty()) {
    const bool is_last = stage.results.empty();
    const StoreStage store(stage.fusion,
                           {is_last && sequential_sink,
                            !is_last && !would_be_in_file(*stage.results[0].array, division)});
    text = "map " + heading(stage, store.grid(), store.workers()) +
           ranks_line(stage, division, store.grid().cell_count());
  } else {
    const ReduceStage reduce(stage.fusion, stage.reductions);
    text = "reduce " + heading(stage, reduce.grid(), reduce.workers()) +
           ranks_line(stage, division, reduce.task_count());
  }
  for (const std::string& line : list_program(stage.fusion)) text += formatted("  {}\n", line);

  const std::vector<int>& outputs = stage.fusion.program.outputs;
  if (stage.results.empty()) return text + formatted("  {} <- r{}\n", sink_name, outputs[0]);
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    std::string value = formatted("r{}", outputs[index]);
    if (!stage.reductions.empty()) {
      const op::Reduce& reduce = stage.reductions[index];
      value = formatted("{}({}, axis={})", reduce.name, value, reduce.axes);
    }
    text += result_line(*stage.results[index].array, value, division);
  }
  return text;
}

}  // namespace

std::string explain_write(const NodePtr& array, const std::string& sink_name, SinkKind sink,
                          Audience audience) {
  std::string text = formatted("plan for {}: {} {}\n", sink_name, array->dtype(), array->shape());
  if (array->size() == 0) return text;
  int number = 0;
  for (const Stage& stage : plan_to_write({&array, 1}, sink, false)) {
    const Division division =
        Job::is_running() ? division_of(stage, stage.sinks.empty() ? Audience::nobody : audience)
                          : Division::every_rank;
    text += formatted("stage {}: {}", ++number,
                      explain_stage(stage, sink_name, sink == SinkKind::sequential, division));
  }
  return text;
}

}  // namespace ndc
