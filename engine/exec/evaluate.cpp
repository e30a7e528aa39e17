#include "engine/exec/evaluate.h"

#include <algorithm>
#include <utility>

#include "engine/exec/reduce_stage.h"
#include "engine/exec/store_stage.h"
#include "engine/graph/reductions.h"
#include "engine/plan/plan.h"

namespace ndc {
namespace {

void run_stage(Stage stage, Sink* final_sink) {
  std::vector<Sink*> sinks;
  for (const Stage::Result& result : stage.results) {
    result.array->allocate();
    sinks.push_back(result.array.get());
  }
  if (sinks.empty()) sinks.push_back(final_sink);
  if (stage.call) {
    std::vector<StoredArray*> arrays;
    for (const Stage::Result& result : stage.results) arrays.push_back(result.array.get());
    blaming(stage.call->span, [&] { stage.call->routine.run(stage.operands, arrays); });
  } else if (!stage.reductions.empty()) {
    ReduceStage(stage.fusion, stage.reductions).run(sinks);
  } else {
    Sink& sink = *sinks.front();
    StoreStage(std::move(stage.fusion), sink.is_sequential(), sink.chunk()).run(sink);
  }
  for (const Stage::Result& result : stage.results) {
    if (result.node) result.node->settle(result.array);
  }
}

/// Each stage is destroyed as it ends, which frees the results that only it was still to read.
void run_plan(Plan plan, Sink* final_sink) {
  for (Stage& stage : plan) run_stage(std::move(stage), final_sink);
}

bool depends_on(const NodePtr& node, const NodePtr& other) {
  return node == other ||
         std::any_of(node->operands().begin(), node->operands().end(),
                     [&](const NodePtr& operand) { return depends_on(operand, other); });
}

/// As in the steps of a stencil. Patches do not fuse, so each would multiply the work of the last.
bool rereads_patched_base(const Node& node) {
  if (!node.as<op::Patch>()) return false;
  const NodePtr& base = node.operands()[0];
  const NodePtr& patch = node.operands()[1];
  return base->as<op::Patch>() && patch->size() >= base->size() / 4 && depends_on(patch, base);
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

void compute(std::span<const NodePtr> arrays) { run_plan(plan_to_keep(arrays), nullptr); }

void limit_growth(const NodePtr& array) {
  constexpr Index heaviest_graph = 1000;
  if (rereads_patched_base(*array)) compute(std::span(array->operands()).first(1));
  if (array->weight() > heaviest_graph) array->reweigh();
  if (array->weight() > heaviest_graph) compute({&array, 1});
}

void write_array(const NodePtr& array, Sink& sink) {
  if (array->size() > 0) run_plan(plan_to_write(array, sink.is_sequential()), &sink);
}

void for_each_number(const NodePtr& array, const std::function<void(const Number&)>& visit) {
  if (array->size() == 1) compute({&array, 1});
  NumberSink sink(array->dtype(), visit);
  write_array(array, sink);
}

std::vector<Number> read_numbers(const NodePtr& array) {
  std::vector<Number> numbers;
  for_each_number(array, [&](const Number& number) { numbers.push_back(number); });
  return numbers;
}

Number read_number(const NodePtr& array) { return read_numbers(array).front(); }

bool holds_anywhere(const NodePtr& array) { return is_nonzero(read_number(reduce_any(array, {}))); }

}  // namespace ndc
