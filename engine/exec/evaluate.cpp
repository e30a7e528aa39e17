#include "engine/exec/evaluate.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "engine/base/profile.h"
#include "engine/base/progress.h"
#include "engine/exec/division.h"
#include "engine/exec/joint_stage.h"
#include "engine/exec/reduce_stage.h"
#include "engine/exec/reshaping_sink.h"
#include "engine/exec/store_stage.h"
#include "engine/graph/reductions.h"
#include "engine/graph/scalars.h"
#include "engine/parallel/ranks/job.h"
#include "engine/parallel/shared_array.h"
#include "engine/plan/plan.h"
#include "engine/plan/planner.h"

namespace ndc {
namespace {

bool is_materialized_scalar(const Fusion& fusion) {
  return fusion.shape.empty() && fusion.has_only_materialized_inputs();
}

/// Work on a small array that an earlier stage left in memory is not worth counting.
bool is_a_pass(const Stage& stage) {
  const auto counts = [](const SourcePtr& source) {
    const Index bytes = source->type().nbytes();
    return source->is_materialized() ? bytes > 16 * settings().tile_bytes
                                     : source->type().size() > 1;
  };
  return std::any_of(stage.operands.begin(), stage.operands.end(), counts) ||
         std::any_of(stage.fusion.inputs.begin(), stage.fusion.inputs.end(),
                     [&](const Input& input) { return counts(input.source); });
}

/// `sinks` has the caller's, and then the results.
void compute_stage(Stage& stage, std::span<Sink* const> sinks) {
  if (stage.call) {
    std::vector<StoredArray*> arrays;
    for (const Stage::Result& result : stage.results) arrays.push_back(result.array.get());
    with_span(stage.call->span, [&] { stage.call->routine.run(stage.operands, arrays); });
  } else if (stage.is_joint()) {
    std::vector<Shape> chunks;
    for (const Sink* sink : sinks.first(stage.sinks.size())) chunks.push_back(sink->chunk());
    JointStage(std::move(stage.fusion), std::move(chunks), stage.reductions).run(sinks);
  } else if (!stage.reductions.empty()) {
    ReduceStage(stage.fusion, stage.reductions).run(sinks);
  } else if (is_materialized_scalar(stage.fusion) && !is_collective()) {
    // A scalar is not worth tiles and a crew.
    ScratchFrame frame;
    sinks.front()->write({}, BlockVm(std::move(stage.fusion)).run({}, {}, frame)[0]);
  } else {
    Sink& sink = *sinks.front();
    const bool is_memory = sink.place_for(whole_region(stage.fusion.shape)) != nullptr;
    StoreStage(std::move(stage.fusion), {sink.is_sequential(), is_memory, sink.chunk()}).run(sink);
  }
}

void run_stage(Stage stage, std::span<Sink* const> final_sinks) {
  if (is_a_pass(stage)) count_event(Event::pass);
  std::vector<Sink*> sinks;
  for (const std::size_t number : stage.sinks) sinks.push_back(final_sinks[number]);
  const Division division =
      is_collective() ? division_of(stage, audience_of(sinks)) : Division::every_rank;
  if (division != Division::every_rank) agree_on("the plan", facts_about(stage));

  std::optional<ReshapingSink> reshaping;
  if (stage.reshaped_to) {
    const Shape& given = stage.call ? stage.results[0].array->type().shape : stage.fusion.shape;
    sinks[0] = &reshaping.emplace(given, *sinks[0], *stage.reshaped_to);
  }
  for (const Stage::Result& result : stage.results) {
    if (stage.call && !stage.sinks.empty()) {
      result.array->send_to(*sinks[0]);
    } else if (division == Division::every_rank) {
      allocate_replicated(*result.array, result.allocator);
    } else {
      allocate_shared(*result.array, result.allocator);
    }
    sinks.push_back(result.array.get());
  }
  if (division == Division::shared) {
    compute_stage(stage, sinks);
  } else if (division == Division::first_rank) {
    run_once([&] { compute_stage(stage, sinks); });
  } else {
    const LocalScope local;
    compute_stage(stage, sinks);
  }
  for (const Stage::Result& result : stage.results) {
    publish(*result.array);
    if (result.node) result.node->become_leaf(result.array);
  }
}

/// Each stage is destroyed as it ends, which frees the results that only it was still to read.
void run_plan(Plan plan, std::span<Sink* const> final_sinks = {}) {
  const auto size_of = [](const Stage& stage) {
    return Progress::is_enabled ? bytes_of(stage) : 0;
  };
  double total = 0;
  for (const Stage& stage : plan) total += size_of(stage);
  Progress progress(Progress::Unit::bytes, total);
  for (Stage& stage : plan) {
    progress.begin_part(size_of(stage));
    run_stage(std::move(stage), final_sinks);
  }
}

void collect_small_reductions(const NodePtr& node, std::unordered_set<NodePtr>& seen,
                              std::vector<NodePtr>& found) {
  if (!seen.insert(node).second) return;
  if (node->as<op::Reduce>() && node->size() <= settings().tile_bytes) return found.push_back(node);
  for (const NodePtr& operand : node->operands()) collect_small_reductions(operand, seen, found);
}

bool follows_from_headers(const NodePtr& node) {
  constexpr Index most_elements = Index{1} << 20;
  const auto* leaf = node->as<op::Leaf>();
  if (leaf != nullptr) return leaf->source->is_materialized() || leaf->source->is_generated();
  return node->size() <= most_elements &&
         std::all_of(node->operands().begin(), node->operands().end(), [&](const NodePtr& operand) {
           return (node->as<op::View>() || operand->size() <= most_elements) &&
                  follows_from_headers(operand);
         });
}

void require_leave_to_compute(std::span<const NodePtr> arrays) {
  if (!settings().headers_only || std::all_of(arrays.begin(), arrays.end(), follows_from_headers))
    return;
  throw Error("this needs the elements of an array").because(Error::Cause::needs_data);
}

class NumberSink final : public Sink {
 public:
  NumberSink(DType dtype, const std::function<void(const Number&)>& visit)
      : dtype_(dtype), visit_(visit) {}

  void write(const Region& region, const std::byte* data) override {
    for (Index left = element_count(shape_of(region)); left > 0; --left, data += itemsize(dtype_)) {
      visit_(load_number(dtype_, data));
    }
  }
  bool is_sequential() const override { return true; }

 private:
  DType dtype_;
  const std::function<void(const Number&)>& visit_;
};

}  // namespace

void compute(std::span<const NodePtr> arrays) {
  require_leave_to_compute(arrays);
  run_plan(plan_to_materialize(arrays));
}

SourcePtr computed_source(const NodePtr& array) {
  compute({&array, 1});
  return array->as<op::Leaf>()->source;
}

SourcePtr resident_source(const NodePtr& array, std::string_view work) {
  const auto* leaf = array->as<op::Leaf>();
  if (leaf != nullptr && leaf->source->resident() != nullptr &&
      leaf->source->layout().order == c_order(array->ndim()))
    return leaf->source;
  return stored_copy(array, "memory", work);
}

SourcePtr stored_copy(const NodePtr& array, std::string name, std::string_view in_memory_for) {
  const auto copy = std::make_shared<StoredArray>(array->type(), std::move(name), in_memory_for);
  is_worth_sharing(static_cast<double>(array->type().nbytes())) ? allocate_shared(*copy)
                                                                : allocate_replicated(*copy);
  write_array(array, *copy);
  publish(*copy);
  return copy;
}

SourcePtr streamed_source(const NodePtr& array) {
  Planner planner({&array, 1});
  SourcePtr source = planner.source_of(array);
  run_plan(planner.take_plan());
  return source;
}

void compute_reductions_of(std::span<const NodePtr> arrays) {
  std::unordered_set<NodePtr> seen;
  std::vector<NodePtr> reductions;
  for (const NodePtr& array : arrays) collect_small_reductions(array, seen, reductions);
  if (reductions.size() > 1) compute(reductions);
}

void write_arrays(std::span<const NodePtr> arrays, std::span<Sink* const> sinks) {
  require_leave_to_compute(arrays);
  std::vector<NodePtr> roots;
  std::vector<Sink*> their_sinks;
  for (std::size_t number = 0; number < arrays.size(); ++number) {
    if (arrays[number]->size() == 0) continue;
    roots.push_back(arrays[number]);
    their_sinks.push_back(sinks[number]);
  }
  if (roots.empty()) return;
  run_plan(plan_to_write(roots, their_sinks[0]->kind()), their_sinks);
}

void write_array(const NodePtr& array, Sink& sink) { write_arrays({&array, 1}, std::array{&sink}); }

void for_each_number(const NodePtr& array, const std::function<void(const Number&)>& visit) {
  if (array->size() == 1) {
    if (!array->as<op::Leaf>()) compute({&array, 1});
    if (resident_elements(*array) != nullptr) return visit(read_number(array));
  }
  NumberSink sink(array->dtype(), visit);
  write_array(array, sink);
}

std::vector<Number> read_numbers(const NodePtr& array) {
  const StageOption for_each_rank(StageOption::is_printing, false);
  std::vector<Number> numbers;
  for_each_number(array, [&](const Number& number) { numbers.push_back(number); });
  return numbers;
}

Number read_number(const NodePtr& array) {
  const std::byte* element = resident_elements(*array);
  return element != nullptr ? load_number(array->dtype(), element) : read_numbers(array).front();
}

bool holds_anywhere(const NodePtr& array) { return is_nonzero(read_number(reduce_any(array, {}))); }

}  // namespace ndc
