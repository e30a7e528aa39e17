#include "engine/graph/scalars.h"

#include <algorithm>

namespace ndc::graph {
namespace {

class ScalarSource final : public Source {
 public:
  ScalarSource(DType dtype, const std::byte* element) : Source({dtype, {}}, {}) {
    std::copy_n(element, itemsize(dtype), bytes_.data());
  }

  void read(const Region& /*region*/, std::byte* out) const override {
    std::copy_n(bytes_.data(), itemsize(type().dtype), out);
  }
  const std::byte* resident() const override { return bytes_.data(); }
  bool is_materialized() const override { return true; }
  std::string describe() const override { return "memory"; }

 private:
  alignas(max_itemsize) std::array<std::byte, max_itemsize> bytes_{};
};

}  // namespace

NodePtr scalar_leaf(DType dtype, const std::byte* element) {
  return make_leaf(std::make_shared<ScalarSource>(dtype, element));
}

const std::byte* resident_elements(const Node& array) {
  const auto* leaf = array.as<op::Leaf>();
  return leaf != nullptr ? leaf->source->resident() : nullptr;
}

const std::byte* resident_element(const Node& array, std::span<const Index> position) {
  const std::byte* element = resident_elements(array);
  if (element == nullptr) return nullptr;
  const Axes& order = array.as<op::Leaf>()->source->layout().order;
  Index stride = itemsize(array.dtype());
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    element += position[*axis] * stride;
    stride *= array.shape()[*axis];
  }
  return element;
}

NodePtr scalar_result(const op::Map& map, const Loop& loop, const std::byte* const* operands) {
  alignas(max_itemsize) std::array<std::byte, max_itemsize> result{};
  const DType dtype = loop.kernel_dtype(loop.output);
  const Fault fault = map.kernel_in(loop)(operands, result.data(), 1);
  if (fault != Fault::none) map.report(fault, dtype);
  return scalar_leaf(dtype, result.data());
}

}  // namespace ndc::graph
