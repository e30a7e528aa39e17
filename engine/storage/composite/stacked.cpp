#include <algorithm>

#include "engine/base/interrupt.h"
#include "engine/storage/composite/derived.h"

namespace ndc {

SourcePtr stacked_source(std::vector<SourcePtr> parts, std::string description) {
  const ArrayType& part_type = parts.front()->type();
  const ArrayType type{part_type.dtype, followed_by({std::ssize(parts)}, part_type.shape)};
  type.validate();
  Layout shared = parts.front()->layout();
  ReadCost cost;
  for (const SourcePtr& part : parts) {
    shared.accommodate(part->layout());
    // Each part may need a copy, to fit the strides.
    cost.per_element = std::max(cost.per_element, part->cost().per_element + itemsize(type.dtype));
    cost.fixed = std::max(cost.fixed, part->cost().fixed);
    cost.cached = std::max(cost.cached, part->cost().cached);
  }
  Layout layout{{0}, followed_by({1}, shared.grain), followed_by({1}, shared.chunk)};
  for (const int axis : shared.order) layout.order.push_back(axis + 1);

  const auto read = [parts = std::move(parts), order = shared.order, size = itemsize(type.dtype)](
                        const Region& region, std::byte* out) {
    const Region inner(region.begin() + 1, region.end());
    Box place{out, dense_strides(shape_of(inner), order, size)};
    for (Index index = 0; index < region[0].count; ++index) {
      throw_if_interrupted();
      read_into(*parts[region[0].start + index * region[0].step], inner, place);
      place.data += element_count(shape_of(inner)) * size;
    }
  };
  return function_source(type, std::move(layout), cost, std::move(description), read);
}

}  // namespace ndc
