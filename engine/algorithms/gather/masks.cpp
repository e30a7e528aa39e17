#include "engine/algorithms/gather/masks.h"

#include "engine/algorithms/reading.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/reductions.h"
#include "engine/graph/views.h"
#include "engine/storage/stored_array.h"

namespace ndc::algorithms {
namespace {

void run_selection(std::span<const SourcePtr> operands, std::span<StoredArray* const> results,
                   const Settings& settings) {
  StoredArray& result = *results[0];
  const auto compact = [&](Run& run) {
    visit_itemsize(result.type().dtype, [&]<Index Size>() {
      std::byte* values = run.data[0];
      const std::byte* mask = run.data[1];
      Index chosen = 0;
      for (Index index = 0, end = run.count; index < end; ++index) {
        std::memmove(values + chosen * Size, values + index * Size, Size);
        chosen += mask[index] != std::byte{0} ? 1 : 0;
      }
      run.count = chosen;
    });
  };
  Index written = 0;
  stream_runs(
      operands, compact,
      [&](const Run& run) {
        // More than were counted can only come from a file that has changed.
        if (run.count > result.type().size() - written)
          throw Error("the mask changed while it was being read");
        if (run.count > 0) result.write({{written, run.count}}, run.data[0]);
        written += run.count;
      },
      settings);
}

}  // namespace

NodePtr selected(const NodePtr& array, const NodePtr& mask) {
  const NodePtr truth = cast(mask, DType::boolean);
  const auto count = static_cast<Index>(integer_value(exec::read_number(reduce_sum(truth, {}))));
  if (count == array->size()) return flattened(array);
  return call_routine({"select", {{array->dtype(), {count}}}, run_selection, true},
                      {flattened(array), flattened(truth)})[0];
}

NodePtr flat_nonzero(const NodePtr& mask) { return selected(counting(mask->size()), mask); }

std::vector<NodePtr> nonzero(const NodePtr& mask) {
  return unraveled(flat_nonzero(mask), mask->shape());
}

std::vector<NodePtr> unraveled(NodePtr positions, const Shape& shape) {
  std::vector<NodePtr> parts(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    parts[axis] = axis == 0 ? positions : positions % shape[axis];
    positions = each("floor_divide", positions, shape[axis]);
  }
  return parts;
}

}  // namespace ndc::algorithms
