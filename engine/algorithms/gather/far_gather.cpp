#include "engine/algorithms/gather/far_gather.h"

#include <cstring>

#include "engine/algorithms/gather/parts_of_array.h"
#include "engine/algorithms/reading.h"
#include "engine/base/settings.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/views.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"

namespace ndc {
namespace {

void gather_by_parts(const NodePtr& array, const Picks& picks, StoredArray& result) {
  const DType dtype = array->dtype();
  const Index count = result.type().size();
  const SourcePtr elements = streamed_source(flattened(array));
  const PartsOfArray parts(
      *elements,
      {streamed_source(flattened(flat_positions(array->shape(), picks))), nullptr, 0, count});
  StoredArray values({dtype, {count}});
  values.allocate();
  parts.for_each([&](const Interval& part, const std::byte* held, const Records& dealt) {
    for_each_run(dealt.count, sizeof(Index) + itemsize(dtype), [&](Index done, Index length) {
      const Region run{{dealt.first + done, length}};
      ScratchFrame frame;
      const auto* positions =
          reinterpret_cast<const Index*>(view_region(*dealt.keys, run, frame).data);
      std::byte* const out = frame.take(length * itemsize(dtype));
      visit_itemsize(dtype, [&, start = part.start]<Index Size>() {
        for (Index index = 0; index < length; ++index)
          std::memcpy(out + index * Size, held + (positions[index] - start) * Size, Size);
      });
      values.write(run, out);
    });
  });
  parts.collect(values, [&](Index first, const std::byte* run, Index length) {
    write_run(result, result.type(), first, length, run);
  });
}

}  // namespace

bool picks_far_and_wide(const ArrayType& array, const Picks& picks) {
  constexpr Index bytes_worth_a_read = 256;
  const Index picked_lengths = element_count(permuted(array.shape, picks.axes));
  if (picks.are_local || array.nbytes() <= 64 * settings().tile_bytes) return false;
  const Index slice = array.size() / picked_lengths;
  const Index count = element_count(picks.result_shape(array.shape)) / slice;
  return slice * itemsize(array.dtype) < bytes_worth_a_read && count >= array.nbytes() / 4096;
}

NodePtr gather_far_and_wide(const NodePtr& array, const Picks& picks) {
  const auto run = [axes = picks.axes, place = picks.place](std::span<const SourcePtr> operands,
                                                            std::span<StoredArray* const> results) {
    Picks own{axes, {}, place, true};
    for (const SourcePtr& positions : operands.subspan(1))
      own.positions.push_back(make_leaf(positions));
    NodePtr base = make_leaf(operands[0]);
    if (operands[0]->resident() == nullptr) {
      if (!fits_in_memory(base->type().nbytes())) return gather_by_parts(base, own, *results[0]);
      base = make_leaf(stored_copy(base));
    }
    write_array(gather(base, own), *results[0]);
  };
  std::vector<NodePtr> operands = picks.positions;
  operands.insert(operands.begin(), array);
  return call_routine({"gather", {{array->dtype(), picks.result_shape(array->shape())}}, run, true},
                      operands)[0];
}

}  // namespace ndc
