#pragma once

#include <functional>

#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/reading.h"

namespace ndc::algorithms {

// What the kinds of scatter share.

/// Applies a Run of flat positions and values to the elements at `part` of the array, which has
/// them all.
using Update = std::function<void(const Run& run, std::byte* elements, const Interval& part)>;

template <class Step>
void for_each_hit(const Run& run, const Interval& part, Step step) {
  const auto* positions = reinterpret_cast<const Index*>(run.data[0]);
  const Index start = part.start;
  for (Index index = 0, end = run.count; index < end; ++index)
    step(positions[index] - start, index);
}

/// Adds to `count` totals those of later indices.
using AddTables = std::function<void(std::byte* totals, const std::byte* later, Index count)>;

/// With `add_tables`, the array must be all zeros.
NodePtr scatter(std::string_view name, const NodePtr& array, const Indices& indices,
                const NodePtr& values, const Update& update, const AddTables& add_tables = {});

}  // namespace ndc::algorithms
