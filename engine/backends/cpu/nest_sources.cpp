#include "engine/backends/cpu/nest_sources.h"

#include <utility>

#include "engine/backends/cpu/tile_reducer.h"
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
    ScratchFrame frame;
    vm_.run(region, layout().order, frame, out);
  }

  std::optional<ConstBox> try_view(const Region& region) const override {
    const ir::Load* load = lone_load(vm_.nest());
    if (load == nullptr) return std::nullopt;
    const std::optional<ConstBox> box = load->source->try_view(operand_region(load->map, region));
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
        reducer_(loop_->body, {loop_->reduce}, loop_->body.shape, settings) {}

  void read(const Region& region, std::byte* out) const override {
    const Index outputs = element_count(shape_of(region));
    Region tile = region;
    for (const int axis : reducer_.axes()) tile[axis] = {.count = loop_->body.shape[axis]};
    ScratchFrame frame;
    const auto states = reducer_.states_in(frame.take(reducer_.storage_bytes(outputs)), outputs);
    reducer_.update(tile, 0, states);
    reducer_.finish(0, states[0], out, outputs);
  }

  std::string describe() const override { return plan::describe(*loop_); }

  const std::shared_ptr<const InnerLoop>& loop() const { return loop_; }

 private:
  std::shared_ptr<const InnerLoop> loop_;
  TileReducer reducer_;
};

}  // namespace

SourcePtr nest_source(LoopNest nest, const Settings& settings) {
  BlockVm vm(std::move(nest), settings);
  if (const ir::Load* load = lone_load(vm.nest())) {
    const ArrayType& type = load->source->type();
    if (type.shape == vm.nest().shape && load->map == broadcast_map(type.shape, type.ndim()))
      return load->source;
  }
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
