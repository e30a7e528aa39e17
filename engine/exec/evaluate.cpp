#include "engine/exec/evaluate.h"

#include <algorithm>
#include <utility>

#include "engine/exec/configuration.h"
#include "engine/exec/deferred_steps.h"
#include "engine/exec/distribution.h"
#include "engine/exec/run_plan.h"
#include "engine/exec/small_arrays.h"
#include "engine/graph/reductions.h"
#include "engine/graph/scalars.h"
#include "engine/parallel/shared_array.h"
#include "engine/storage/runs.h"
#include "engine/storage/text.h"
#include "engine/storage/text_source.h"

namespace ndc::exec {
namespace {

bool follows_from_headers(const NodePtr& array) {
  constexpr Index most_elements = Index{1} << 20;
  const auto is_small = [](const NodePtr& node) { return node->size() <= most_elements; };
  bool follows = true;
  for_each_node({&array, 1}, [&](const NodePtr& node) {
    const auto* leaf = node->as<op::Leaf>();
    return follows &= leaf != nullptr
                          ? leaf->source->is_materialized() || leaf->source->is_generated()
                          : is_small(node) && (node->as<op::View>() ||
                                               std::ranges::all_of(node->operands(), is_small));
  });
  return follows;
}

void require_permission_to_compute(std::span<const NodePtr> arrays) {
  if (!settings().headers_only || std::all_of(arrays.begin(), arrays.end(), follows_from_headers))
    return;
  throw Error("this needs the elements of an array").because(Error::Cause::needs_data);
}

class ElementSink final : public Sink {
 public:
  ElementSink(DType dtype, const std::function<void(const std::byte*)>& visit)
      : dtype_(dtype), visit_(visit) {}

  void write(const Region& region, const std::byte* data) override {
    for (Index left = element_count(shape_of(region)); left > 0; --left, data += itemsize(dtype_)) {
      visit_(data);
    }
  }
  bool is_sequential() const override { return true; }

 private:
  DType dtype_;
  const std::function<void(const std::byte*)>& visit_;
};

}  // namespace

void compute(std::span<const NodePtr> arrays) {
  require_permission_to_compute(arrays);
  take_steps_below(arrays);
  run_plan(plan_to_materialize(arrays, plan_options(settings())), {}, settings());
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
  !is_text(array->dtype()) &&
          is_worth_distributing(static_cast<double>(array->type().nbytes()), settings())
      ? parallel::allocate_shared(*copy)
      : parallel::allocate_replicated(*copy);
  write_array(array, *copy);
  parallel::publish(*copy);
  return copy;
}

SourcePtr streamed_source(const NodePtr& array) {
  take_steps_below({&array, 1});
  Planner planner({&array, 1}, plan_options(settings()));
  SourcePtr source = planner.source_of(array);
  run_plan(planner.take_plan(), {}, settings());
  return source;
}

SourcePtr readable_source(const NodePtr& array) {
  require_permission_to_compute({&array, 1});
  const auto* leaf = array->as<op::Leaf>();
  return leaf != nullptr ? leaf->source : streamed_source(array);
}

SourcePtr source_without_stages(const NodePtr& array) {
  take_steps_below({&array, 1});
  return plan::source_without_stages(array, plan_options(settings()));
}

void compute_reductions_of(std::span<const NodePtr> arrays) {
  std::vector<NodePtr> reductions;
  for_each_node(arrays, [&](const NodePtr& node) {
    const bool is_small_reduction = node->as<op::Reduce>() && node->size() <= settings().tile_bytes;
    if (is_small_reduction) reductions.push_back(node);
    return !is_small_reduction;
  });
  if (reductions.size() > 1) compute(reductions);
}

void write_arrays(std::span<const NodePtr> arrays, std::span<Sink* const> sinks) {
  require_permission_to_compute(arrays);
  take_steps_below(arrays);
  std::vector<NodePtr> roots;
  std::vector<Sink*> their_sinks;
  for (std::size_t number = 0; number < arrays.size(); ++number) {
    if (arrays[number]->size() == 0 || write_small_array(arrays[number], *sinks[number])) continue;
    roots.push_back(arrays[number]);
    their_sinks.push_back(sinks[number]);
  }
  if (roots.empty()) return;
  run_plan(plan_to_write(roots, their_sinks[0]->kind(), plan_options(settings())), their_sinks,
           settings());
}

void write_array(const NodePtr& array, Sink& sink) { write_arrays({&array, 1}, std::array{&sink}); }

void compute_and_discard(const NodePtr& array) {
  struct Discard final : Sink {
    void write(const Region& /*region*/, const std::byte* /*data*/) override {}
  } discard;
  write_array(array, discard);
}

void for_each_element(const NodePtr& array, const std::function<void(const std::byte*)>& visit) {
  if (is_text(array->dtype())) {
    // A plan's tiles would outlive their tasks, so their strings could never be freed.
    return for_each_batch(*readable_source(array), [&](Index /*first*/, const Strings& strings) {
      const TemporaryText temporary;
      for (const std::string& string : strings) {
        const Text element = make_text(string);
        visit(reinterpret_cast<const std::byte*>(&element));
      }
    });
  }
  if (array->size() == 1) {
    if (!array->as<op::Leaf>()) compute({&array, 1});
    if (const std::byte* element = resident_elements(*array)) return visit(element);
  }
  ElementSink sink(array->dtype(), visit);
  write_array(array, sink);
}

std::vector<std::string> read_text(const NodePtr& array) {
  return read_strings(*readable_source(array), 0, array->size());
}

std::vector<Number> read_numbers(const NodePtr& array) {
  const StageOption not_printing(StageOption::is_printing, false);
  std::vector<Number> numbers;
  for_each_element(array, [&](const std::byte* element) {
    numbers.push_back(load_number(array->dtype(), element));
  });
  return numbers;
}

Number read_number(const NodePtr& array) {
  const std::byte* element = resident_elements(*array);
  return element != nullptr ? load_number(array->dtype(), element) : read_numbers(array).front();
}

bool holds_anywhere(const NodePtr& array) { return is_nonzero(read_number(reduce_any(array, {}))); }

}  // namespace ndc::exec
