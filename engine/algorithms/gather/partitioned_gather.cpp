#include "engine/algorithms/gather/partitioned_gather.h"

#include <cstring>

#include "engine/algorithms/gather/partitioned_array.h"
#include "engine/algorithms/reading.h"
#include "engine/exec/configuration.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/views.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"

namespace ndc::algorithms {
namespace {

void gather_by_parts(const NodePtr& array, const Indices& indices, StoredArray& result,
                     const Settings& settings) {
  const DType dtype = array->dtype();
  const Index count = result.type().size();
  const SourcePtr elements = exec::streamed_source(flattened(array));
  const PartitionedArray parts(
      *elements,
      {exec::streamed_source(flattened(flat_positions(array->shape(), indices))), nullptr, 0,
       count},
      settings);
  StoredArray values({dtype, {count}});
  values.allocate();
  parts.for_each([&](const Interval& part, const std::byte* copy, const Records& bucket) {
    for_each_run(bucket.count, sizeof(Index) + itemsize(dtype), [&](Index done, Index length) {
      const Region run{{bucket.first + done, length}};
      ScratchFrame frame;
      const auto* positions =
          reinterpret_cast<const Index*>(view_region(*bucket.keys, run, frame).data);
      std::byte* const out = frame.take(length * itemsize(dtype));
      visit_itemsize(dtype, [&, start = part.start]<Index Size>() {
        for (Index index = 0; index < length; ++index)
          std::memcpy(out + index * Size, copy + (positions[index] - start) * Size, Size);
      });
      values.write(run, out);
    });
  });
  parts.collect(values, [&](Index first, const std::byte* run, Index length) {
    write_run(result, result.type(), first, length, run);
  });
}

}  // namespace

bool needs_partitioned_gather(const ArrayType& array, const Indices& indices) {
  constexpr Index bytes_worth_a_read = 256;
  const Index indexed_lengths = element_count(permuted(array.shape, indices.axes));
  if (indices.are_local || array.nbytes() <= 64 * exec::settings().tile_bytes) return false;
  const Index slice = array.size() / indexed_lengths;
  const Index count = element_count(indices.result_shape(array.shape)) / slice;
  return slice * itemsize(array.dtype) < bytes_worth_a_read && count >= array.nbytes() / 4096;
}

NodePtr partitioned_gather(const NodePtr& array, const Indices& indices) {
  const auto run = [axes = indices.axes, place = indices.place](
                       std::span<const SourcePtr> operands, std::span<StoredArray* const> results,
                       const Settings& settings) {
    Indices own{axes, {}, place, true};
    for (const SourcePtr& positions : operands.subspan(1))
      own.positions.push_back(make_leaf(positions));
    NodePtr base = make_leaf(operands[0]);
    if (operands[0]->resident() == nullptr) {
      if (!fits_in_memory(base->type().nbytes()))
        return gather_by_parts(base, own, *results[0], settings);
      base = make_leaf(exec::stored_copy(base));
    }
    exec::write_array(gather(base, own), *results[0]);
  };
  std::vector<NodePtr> operands = indices.positions;
  operands.insert(operands.begin(), array);
  return call_routine(
      {"gather", {{array->dtype(), indices.result_shape(array->shape())}}, run, true}, operands)[0];
}

}  // namespace ndc::algorithms
