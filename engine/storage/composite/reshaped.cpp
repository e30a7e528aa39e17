#include <utility>

#include "engine/base/text.h"
#include "engine/storage/composite/derived.h"
#include "engine/storage/flat_source.h"
#include "engine/storage/runs.h"

namespace ndc {
namespace {

bool is_in_c_order(const Source& source) {
  return source.layout().order == c_order(source.type().ndim());
}

/// Reading a slab of an operand that is not in C order takes a copy of it.
ReadCost slab_cost(const Source& operand) {
  ReadCost cost = operand.cost();
  if (!is_in_c_order(operand)) cost.per_element += itemsize(operand.type().dtype);
  return cost;
}

class ReshapedSource final : public FlatSource {
 public:
  ReshapedSource(SourcePtr operand, const ArrayType& type)
      : FlatSource(type, c_order(type.ndim()), slab_cost(*operand)), operand_(std::move(operand)) {}

  const std::byte* resident() const override {
    return is_in_c_order(*operand_) ? operand_->resident() : nullptr;
  }

  const std::byte* try_view_run(Index first, Index count) const override {
    return is_in_c_order(*operand_) ? operand_->try_view_run(first, count) : nullptr;
  }

  const SourcePtr& operand() const { return operand_; }

  bool is_materialized() const override { return operand_->is_materialized(); }

  std::string describe() const override {
    return formatted("reshape({}, {})", operand_->describe(), type().shape);
  }

 private:
  void read_run(Index first, Index count, std::byte* out) const override {
    ndc::read_run(*operand_, first, count, out);
  }

  SourcePtr operand_;
};

}  // namespace

SourcePtr operand_of_reshape(const Source& source) {
  const auto* reshaped = dynamic_cast<const ReshapedSource*>(&source);
  return reshaped != nullptr ? reshaped->operand() : nullptr;
}

SourcePtr reshaped_source(SourcePtr operand, const Shape& shape) {
  const ArrayType type{operand->type().dtype, shape};
  return std::make_shared<ReshapedSource>(std::move(operand), type);
}

}  // namespace ndc
