#include "engine/backends/cpu/nest_sources.h"

#include <algorithm>
#include <utility>

#include "engine/backends/cpu/compiled_fold.h"
#include "engine/backends/cpu/tile_reducer.h"
#include "engine/base/interrupt.h"
#include "engine/plan/listing.h"

namespace ndc::cpu {
namespace {

/// Null unless that is all that the nest does.
const ir::Load* lone_load(const LoopNest& nest) {
  return nest.instructions.size() == 1 ? nest.instructions[0].as<ir::Load>() : nullptr;
}

class NestSource final : public Source {
 public:
  NestSource(BlockVm vm, const Settings& settings)
      : Source({vm.nest().output_dtype(0), vm.nest().shape}, layout_of(vm.nest()),
               cost_of(vm.nest(), settings)),
        vm_(std::move(vm)) {}

  void read(const Region& region, std::byte* out) const override {
    vm_.run_into(region, layout().order, out);
  }

  void read_strided(const Region& region, const Box& out) const override {
    vm_.run_into(region, layout().order, {&out, 1});
  }

  std::optional<ConstBox> try_view(const Region& region) const override {
    const ir::Load* load = lone_load(vm_.nest());
    if (load == nullptr) return std::nullopt;
    const std::optional<ConstBox> box =
        view_in_place(*load->source, operand_region(load->map, region));
    return box ? std::optional(loop_box(load->map, region, *box)) : std::nullopt;
  }

  std::string describe() const override { return plan::describe(vm_.nest()); }

  const LoopNest& nest() const { return vm_.nest(); }

 private:
  BlockVm vm_;
};

class InnerLoopSource final : public Source {
 public:
  InnerLoopSource(const ArrayType& type, std::shared_ptr<const InnerLoop> loop,
                  const Settings& settings)
      : Source(type, loop->layout, loop->cost),
        loop_(std::move(loop)),
        reducer_(loop_->body, {loop_->reduce}, folded_tile(loop_->reduce, loop_->body.shape),
                 settings),
        row_bytes_(bytes_per_element(loop_->body, settings)) {
    if (auto lowered = jit::is_enabled(settings) ? jit::lower_fold(*loop_) : std::nullopt)
      compiled_.emplace(std::move(*lowered), settings);
  }

  void read(const Region& region, std::byte* out) const override {
    if (compiled_ && compiled_->run(region, layout().order, out)) return;
    const Index outputs = element_count(shape_of(region));
    Region tile = region;
    for (const int axis : reducer_.axes()) tile[axis] = {.count = loop_->body.shape[axis]};
    ScratchFrame frame;
    const auto states = reducer_.states_in(frame.take(reducer_.storage_bytes(outputs)), outputs);
    const auto axis = std::ranges::find_if(reducer_.axes(), [&](int next) {
      return loop_->is_folded_in_parts && tile[next].count > 1;
    });
    if (axis == reducer_.axes().end()) {
      reducer_.update(tile, 0, states);
    } else {
      const Index rows = std::clamp<Index>(cost().per_element / row_bytes_, 1, longest_short_fold);
      for (Index seen = 0, length = tile[*axis].count; seen < length; seen += rows) {
        throw_if_interrupted();
        tile[*axis] = {seen, std::min(rows, length - seen)};
        reducer_.update(tile, seen, states);
      }
    }
    reducer_.finish(0, states[0], out, outputs);
  }

  std::string describe() const override { return plan::describe(*loop_); }

  const std::shared_ptr<const InnerLoop>& loop() const { return loop_; }

 private:
  std::shared_ptr<const InnerLoop> loop_;
  TileReducer reducer_;
  Index row_bytes_;  ///< For each output.
  std::optional<CompiledFold> compiled_;
};

}  // namespace

const SourcePtr* copied_source(const LoopNest& nest) {
  const ir::Load* load = lone_load(nest);
  const bool is_copy = load != nullptr && nest.outputs.size() == 1 &&
                       load->source->type().shape == nest.shape &&
                       load->map == broadcast_map(nest.shape, load->source->type().ndim());
  return is_copy ? &load->source : nullptr;
}

SourcePtr nest_source(LoopNest nest, const Settings& settings) {
  BlockVm vm(std::move(nest), settings);
  if (const SourcePtr* source = copied_source(vm.nest())) return *source;
  return std::make_shared<NestSource>(std::move(vm), settings);
}

SourcePtr inner_loop_source(const std::shared_ptr<const InnerLoop>& loop,
                            const Settings& settings) {
  ArrayType type{loop->reduce.reduction.result_dtype(loop->body.output_dtype(0)), loop->body.shape};
  for (const int axis : loop->reduce.axes) type.shape[axis] = 1;
  return std::make_shared<InnerLoopSource>(type, loop, settings);
}

std::optional<LoopNest> nest_of(const Source& source) {
  const ArrayType& type = source.type();
  if (const auto* inner = dynamic_cast<const InnerLoopSource*>(&source))
    return LoopNest{
        type.shape,
        {{type.dtype, ir::Reduce{inner->loop(), broadcast_map(type.shape, type.ndim())}}},
        {0}};
  const auto* fused = dynamic_cast<const NestSource*>(&source);
  return fused != nullptr ? std::optional(fused->nest()) : std::nullopt;
}

}  // namespace ndc::cpu
