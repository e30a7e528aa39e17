#include "engine/exec/stencil_steps.h"

#include <algorithm>
#include <set>

#include "engine/exec/configuration.h"
#include "engine/exec/materialize.h"
#include "engine/exec/run_plan.h"
#include "engine/exec/step_source.h"
#include "engine/graph/fallible.h"

namespace ndc::exec {
namespace {

constexpr Index most_stencil_steps = 16;

std::vector<std::weak_ptr<Node>> joined_steps;

/// What a node that has been joined derives its elements with.
struct OpenSteps {
  std::shared_ptr<const StepSource> source;

  SourcePtr operator()(const std::vector<SourcePtr>& /*leaves*/,
                       const Settings& /*settings*/) const {
    return source;
  }
};

std::shared_ptr<const StepSource> steps_in(const Node& node) {
  const auto* derive = node.as<op::Derive>();
  const auto* open = derive != nullptr ? derive->open.target<OpenSteps>() : nullptr;
  return open != nullptr ? open->source : nullptr;
}

/// Tiles overlap and are in C order, so chunks or a transpose would make their reads slow. A node
/// that can fail must stay in the graph, for `try` to find.
bool suits_overlapped_tiles(const NodePtr& node) {
  if (is_text(node->dtype()) || is_noted_as_fallible(node)) return false;
  if (const auto* leaf = node->as<op::Leaf>()) {
    const Layout& layout = leaf->source->layout();
    return !layout.is_chunked() && std::ranges::is_sorted(layout.order) &&
           !leaf->source->may_close();
  }
  if (const auto* view = node->as<op::View>()) return keeps_axis_order(view->map);
  return node->as<op::Map>() || node->as<op::Concatenate>() || node->as<op::Patch>();
}

/// It does not look at or below `known`.
bool suits_a_stencil(const NodePtr& step, const NodePtr& known) {
  bool suits = true;
  for_each_node({&step, 1}, [&](const NodePtr& node) {
    return node != known && (suits &= suits_overlapped_tiles(node));
  });
  return suits;
}

/// Follows each path from a step down to the earlier one, and adds up the shifts on it.
class HaloFinder {
 public:
  explicit HaloFinder(const NodePtr& earlier)
      : earlier_(earlier), halo_{Shape(earlier->ndim()), Shape(earlier->ndim())} {}

  const Halo& halo() const { return halo_; }

  /// A position of the step reads the node at that position plus `shift`. False if it reads the
  /// earlier step in some other way.
  bool follow(const NodePtr& node, const Shape& shift) {
    if (!seen_.emplace(node.get(), shift).second) return true;
    if (node == earlier_) {
      widen_for(shift);
      return true;
    }
    Shape own = shift;
    for (const NodePtr& operand : node->operands()) {
      const bool is_shift = operand->ndim() == node->ndim() && shift_to(*node, operand, own);
      if (is_shift ? !follow(operand, own) : depends_on(operand, earlier_)) return false;
      if (const auto* join = node->as<op::Concatenate>()) {
        own[join->axis] -= operand->length(join->axis);
      } else {
        own = shift;
      }
    }
    return true;
  }

 private:
  static bool shift_to(const Node& node, const NodePtr& operand, Shape& shift) {
    if (node.as<op::Map>()) return operand->shape() == node.shape();
    const auto* view = node.as<op::View>();
    const auto* patch = node.as<op::Patch>();
    for (int axis = 0; axis < node.ndim(); ++axis) {
      if (view != nullptr) {
        const AxisMap& entry = view->map[axis];
        if (entry != AxisMap::along(axis, node.length(axis), entry.start)) return false;
        shift[axis] += entry.start;
      } else if (patch != nullptr && &operand == &node.operands()[1]) {
        if (patch->region[axis].step != 1) return false;
        shift[axis] -= patch->region[axis].start;
      }
    }
    return true;
  }

  void widen_for(const Shape& shift) {
    for (int axis = 0; axis < earlier_->ndim(); ++axis) {
      const Index length = earlier_->length(axis);
      const Index ahead = (shift[axis] % length + length) % length;
      const Index nearest = 2 * ahead <= length ? ahead : ahead - length;
      halo_.before[axis] = std::max(halo_.before[axis], -nearest);
      halo_.after[axis] = std::max(halo_.after[axis], nearest);
      halo_.wraps |= nearest != shift[axis];
    }
  }

  const NodePtr& earlier_;
  Halo halo_;
  std::set<std::pair<const Node*, Shape>> seen_;
};

/// False if it needs a stage of its own first. The node keeps only its leaves as operands, so that
/// no walk of the graph meets each step several times.
bool become_step(const NodePtr& node, const std::shared_ptr<const StepSource>& earlier,
                 const Halo& halo) {
  const SourcePtr body = plan::source_without_stages(node, plan_options(settings()));
  if (body == nullptr) return false;
  std::vector<NodePtr> leaves;
  for_each_node({&node, 1}, [&](const NodePtr& below) {
    if (below->as<op::Leaf>() && below->size() > 1) leaves.push_back(below);
    return true;
  });
  const OpenSteps open{std::make_shared<StepSource>(body, earlier, halo, settings())};
  node->become(make_node(node->type(), op::Derive{open}, std::move(leaves)),
               "steps of a stencil -> overlapped tiles");
  joined_steps.emplace_back(node);
  return true;
}

}  // namespace

bool has_joined_steps(const Node& array) { return steps_in(array) != nullptr; }

bool may_start_stencil(const NodePtr& step) { return suits_a_stencil(step, nullptr); }

bool join_stencil_steps(const NodePtr& earlier, const NodePtr& next) {
  if (earlier->shape() != next->shape() || earlier->dtype() != next->dtype() ||
      !suits_a_stencil(next, earlier))
    return false;
  HaloFinder finder(earlier);
  const Halo none = finder.halo();
  if (!finder.follow(next, Shape(next->ndim()))) return false;

  const auto steps = steps_in(*earlier);
  // Fewer than four steps would not repay their halos, so the first two must leave room for more.
  const Halo total = finder.halo() + (steps ? steps->total_halo() : finder.halo() + finder.halo());
  const ArrayType tile{next->dtype(), total.grain_for(next->type())};
  if ((steps && steps->step_count() == most_stencil_steps) || tile.nbytes() > settings().tile_bytes)
    return false;
  if (!steps && !(may_start_stencil(earlier) && become_step(earlier, nullptr, none))) return false;
  return become_step(next, steps_in(*earlier), finder.halo());
}

void materialize_reused_steps_below(std::span<const NodePtr> arrays) {
  std::erase_if(joined_steps, [](const std::weak_ptr<Node>& step) {
    return step.expired() || steps_in(*step.lock()) == nullptr;
  });
  for (const std::weak_ptr<Node>& listed : joined_steps) {
    const NodePtr step = listed.lock();
    if (step == nullptr) continue;
    Index reads = 0;
    for (const NodePtr& array : arrays) reads += reads_of(array, step);
    if (reads > (step->work_spent() > 0 ? 0 : 1))
      run_plan(plan_to_materialize({&step, 1}, plan_options(settings())), {}, settings());
  }
}

}  // namespace ndc::exec
