#include <utility>

#include "engine/core/flat_source.h"
#include "engine/core/text.h"
#include "engine/sources/derived.h"

namespace ndc {
namespace {

/// Reading a slab of an operand that is not in C order takes a copy of it.
ReadCost slab_cost(const Source& operand) {
  ReadCost cost = operand.cost();
  if (operand.layout().order != c_order(operand.type().ndim())) {
    cost.per_element += itemsize(operand.type().dtype);
  }
  return cost;
}

class ReshapedSource final : public FlatSource {
 public:
  ReshapedSource(SourcePtr operand, const ArrayType& type)
      : FlatSource(type, c_order(type.ndim()), slab_cost(*operand)), operand_(std::move(operand)) {}

  const std::byte* resident() const override {
    const bool in_c_order = operand_->layout().order == c_order(operand_->type().ndim());
    return in_c_order ? operand_->resident() : nullptr;
  }

  bool is_held() const override { return operand_->is_held(); }

  std::string describe() const override {
    return formatted("reshape({}, {})", operand_->describe(), type().shape);
  }

 private:
  void read_run(Index first, Index count, std::byte* out) const override {
    const Index size = itemsize(type().dtype);
    while (count > 0) {
      const Region slab = longest_slab(first, count);
      const Shape shape = shape_of(slab);
      read_into(*operand_, slab, {out, c_strides(shape, size)});
      const Index taken = element_count(shape);
      first += taken;
      count -= taken;
      out += taken * size;
    }
  }

  /// The largest box of the operand that is a run from `first`, of at most `count` elements.
  Region longest_slab(Index first, Index count) const {
    const Shape& shape = operand_->type().shape;
    Region slab(shape.size());
    bool growing = true;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      slab[axis].start = first % shape[axis];
      first /= shape[axis];
      if (!growing) continue;
      slab[axis].count = std::min(count, shape[axis] - slab[axis].start);
      growing = slab[axis].count == shape[axis];
      count /= shape[axis];
    }
    return slab;
  }

  SourcePtr operand_;
};

}  // namespace

SourcePtr reshaped_source(SourcePtr operand, const Shape& shape) {
  const ArrayType type{operand->type().dtype, shape};
  return std::make_shared<ReshapedSource>(std::move(operand), type);
}

}  // namespace ndc
