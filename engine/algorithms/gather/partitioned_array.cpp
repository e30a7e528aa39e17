#include "engine/algorithms/gather/partitioned_array.h"

#include <algorithm>
#include <bit>

#include "engine/algorithms/reading.h"
#include "engine/base/profile.h"
#include "engine/base/settings.h"
#include "engine/parallel/workers.h"
#include "engine/plan/tiling.h"

namespace ndc::algorithms {
namespace {

/// Small parts stay in the processor's cache, and few parts make partitioning fast.
Cells cells_for(const ArrayType& array, const Settings& settings) {
  constexpr Index usual_parts = 256;
  const Index least = settings.tile_bytes;
  const Index bytes = std::clamp(array.nbytes() / usual_parts, least,
                                 std::max(plan::affordable_tile_bytes(settings), 8 * least));
  const auto length = static_cast<std::uint64_t>(std::max<Index>(bytes / itemsize(array.dtype), 1));
  const int shift = static_cast<int>(std::bit_width(length)) - 1;
  return {0, shift, ceil_div(array.size(), Index{1} << shift)};
}

}  // namespace

PartitionedArray::PartitionedArray(const Source& array, const Records& indices,
                                   const Settings& settings)
    : settings_(settings),
      array_(array),
      histogram_(indices, cells_for(array.type(), settings), settings) {
  for (Index cell = 0; cell < histogram_.cells().count; ++cell)
    buckets_.push_back({cell, cell + 1});
  partitioned_ = histogram_.distributed(buckets_);
}

void PartitionedArray::for_each(const Visit& visit) const {
  count_event(Event::pass);
  const Index length = Index{1} << histogram_.cells().shift;
  const Index bytes = length * itemsize(array_.type().dtype);
  const parallel::Workers workers = parallel::Workers::within_budget(
      std::ssize(buckets_), 0,
      bytes + tile_reading_bytes(array_, settings_) + 2 * settings_.tile_bytes,
      array_.cost().cached);
  parallel::run_tasks(workers, std::ssize(buckets_), [&](Index number) {
    const Interval part{number * length, std::min(length, array_.type().size() - number * length)};
    ScratchFrame frame;
    std::byte* const elements = frame.take(bytes);
    read_in_tiles(array_, {part}, elements, settings_);
    visit(part, elements,
          partitioned_.part(histogram_.before(number), histogram_.size_of(buckets_[number])));
  });
}

}  // namespace ndc::algorithms
