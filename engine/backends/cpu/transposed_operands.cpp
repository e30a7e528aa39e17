#include "engine/backends/cpu/transposed_operands.h"

#include <algorithm>
#include <mutex>

#include "engine/storage/box_copy.h"
#include "engine/storage/buffer.h"

namespace ndc::cpu {
namespace {

/// The copy is made on first use, as an earlier stage may still have to compute the operand.
class TransposedOperand final : public ForwardingSource {
 public:
  TransposedOperand(SourcePtr inner, Strides strides)
      : ForwardingSource(std::move(inner)), strides_(std::move(strides)) {}

  std::optional<ConstBox> try_view(const Region& region) const override {
    if (resident() == nullptr) return std::nullopt;
    std::call_once(copying_, [&] {
      copy_ = Buffer(type().nbytes());
      ScratchFrame frame;
      copy_box(type().shape, itemsize(type().dtype), {copy_.data(), strides_},
               view_region(*this, whole_region(type().shape), frame));
    });
    return ConstBox{copy_.data(), strides_}.select(region);
  }

 private:
  Strides strides_;
  mutable std::once_flag copying_;
  mutable Buffer copy_;
};

}  // namespace

LoopNest with_transposed_operands(LoopNest nest, const Axes& loop_order, const Settings& settings) {
  const Index steps = element_count(nest.shape);
  if (steps <= settings.tile_bytes) return nest;
  for_each_instruction<ir::Load>(nest, [&](ir::Load& load) {
    const ArrayType& type = load.source->type();
    if (!load.source->is_materialized() || type.nbytes() > settings.tile_bytes ||
        type.size() > steps / 16)
      return;
    const Axes& stored = load.source->layout().order;
    Axes order = stored;
    std::ranges::stable_sort(order, {}, [&](int axis) {
      return std::ranges::find(loop_order, load.map[axis].axis) - loop_order.begin();
    });
    Strides strides = dense_strides(type.shape, order, itemsize(type.dtype));
    if (!same_strides(type.shape, strides, dense_strides(type.shape, stored, itemsize(type.dtype))))
      load.source = std::make_shared<TransposedOperand>(load.source, std::move(strides));
  });
  return nest;
}

}  // namespace ndc::cpu
