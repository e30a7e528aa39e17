#include "engine/exec/input_staging.h"

#include <algorithm>
#include <numeric>

#include "engine/exec/rechunk.h"
#include "engine/parallel/ranks/job.h"

namespace ndc::exec {
namespace {

/// What it means for a source's chunks that cells cut through them.
struct Crossing {
  double decodings = 1;   ///< Of each chunk, without a cache.
  Index open_chunks = 1;  ///< Those that a cell has met, and a later one will.
  Index all_chunks = 1;

  Crossing(const Source& source, const Region& region, const Shape& cell, const Axes& order) {
    const Shape chunk = layout_within(source, region).chunk;
    for (const int axis : order) {
      const Index stored = source.layout().chunk[axis];
      const Interval& along = region[axis];
      const Index chunks = std::min(along.last() / stored - along.start / stored + 1, along.count);
      const bool is_aligned = along.start % stored < along.step && stored % along.step == 0;
      const Index common = is_aligned ? std::gcd(chunk[axis], cell[axis]) : 1;
      const Index overhang = cell[axis] < along.count ? chunk[axis] - common : 0;
      // Past the first axis on which they are cut, all stay open until the cells come round again.
      open_chunks *=
          decodings > 1 ? chunks : std::min(chunks, ceil_div(cell[axis] + overhang, chunk[axis]));
      decodings *= 1 + static_cast<double>(overhang) / static_cast<double>(cell[axis]);
      all_chunks *= chunks;
    }
  }
};

/// The largest boxes in which the source is cheap to read, and the budget can hold.
Shape own_box(const Source& source, const Region& region, const Settings& settings) {
  const Index bytes = source.cost().per_element + 2 * itemsize(source.type().dtype);
  const Index scale =
      std::clamp<Index>(affordable_tile_bytes(settings) / settings.tile_bytes, 1, 32);
  return choose_tiling(shape_of(region), layout_within(source, region), bytes,
                       std::max<Index>(scale * settings.tile_bytes / bytes, 1), settings, scale)
      .cell;
}

/// Whether tiles take only a few bytes from each page, and a copy would give them many more.
bool has_read_amplification(const Source& source, const Region& region, const Shape& tile,
                            const Settings& settings) {
  constexpr Index fewest_reads_of_a_page = 16;
  if (source.resident() != nullptr || source.is_generated() ||
      element_count(shape_of(region)) <= settings.tile_bytes)
    return false;
  const Shape grain = layout_within(source, region).grain;
  const Index reads = tiles_to_cover(grain, tile);
  if (reads < fewest_reads_of_a_page) return false;
  const Shape box = own_box(source, region, settings);
  return element_count(box) / tiles_to_cover(box, tile) >= 4 * element_count(grain) / reads;
}

/// Whether two views of one array meet its elements at distant times, as `x` and `x.T` do.
bool are_far_apart(const ir::Load& one, const ir::Load& other) {
  const auto moves_alike = [](const AxisMap& left, const AxisMap& right) {
    return left.axis == right.axis && left.step == right.step;
  };
  return one.source == other.source &&
         !std::equal(one.map.begin(), one.map.end(), other.map.begin(), moves_alike);
}

Index cache_bytes_for(const Source& source, Index chunks) {
  return chunks * ChunkCache::footprint(source.cost().cached);
}

}  // namespace

bool InputStaging::reserve(Index& room, Index bytes) {
  const Index free = settings_.memory - parallel::common_bytes_in_use() - workers_.working_bytes;
  if (bytes > free - wanted_.for_parts - wanted_.for_wholes) return false;
  room += bytes;
  return true;
}

SourcePtr InputStaging::adapt(const SourcePtr& source, const Region& region, const Tiling& tiling,
                              const Axes& order) {
  bool copies = false;
  if (const Index chunk_bytes = source->cost().cached; chunk_bytes > 0) {
    const Crossing crossing(*source, region, tiling.cell, order);
    // A source that reads more than its own chunk, as for a halo, has another cost.
    revisits_chunks_ =
        revisits_chunks_ || crossing.decodings > 1 ||
        chunk_bytes != ArrayType{source->type().dtype, source->layout().chunk}.nbytes();
    // The threads are a little apart, and the oldest chunk must not go just before its last use.
    const Index chunks = std::min(2 * crossing.open_chunks, crossing.all_chunks);
    const bool is_cached =
        crossing.decodings == 1 || reserve(wanted_.for_parts, cache_bytes_for(*source, chunks)) ||
        reserve(wanted_.for_parts, cache_bytes_for(*source, crossing.open_chunks * 9 / 8 + 1));
    // Writing a spill and reading it back costs about as much as decoding once more.
    copies = !is_cached && crossing.decodings > 2 &&
             chunk_bytes <= std::max(affordable_tile_bytes(settings_), 2 * mebibyte);
  } else {
    copies = has_read_amplification(*source, region, tiling.tile, settings_);
  }
  return copies ? rechunked_copy(source, region, own_box(*source, region, settings_), tiling.tile)
                : source;
}

LoopNest InputStaging::adapt(LoopNest nest, const Tiling& tiling, const Axes& order) {
  const Region loop = whole_region(nest.shape);
  std::vector<SourcePtr> cached_whole;
  std::vector<ir::Load*> loads;
  for_each_instruction<ir::Load>(nest, [&](ir::Load& load) { loads.push_back(&load); });
  for (auto next = loads.begin(); next != loads.end();) {
    ir::Load* const input = *next++;
    const Source& source = *input->source;
    if (source.resident() != nullptr || std::ranges::count(cached_whole, input->source) > 0)
      continue;
    const auto is_apart = [&](const ir::Load* other) { return are_far_apart(*input, *other); };
    if (source.cost().cached > 0 && std::any_of(next, loads.end(), is_apart)) {
      revisits_chunks_ = true;
      // A chunk stays in the part of the cache to which it first came, which may be either.
      const Index bytes =
          cache_bytes_for(source, tiles_to_cover(source.type().shape, source.layout().chunk));
      if (reserve(wanted_.for_wholes, bytes) && reserve(wanted_.for_parts, bytes)) {
        cached_whole.push_back(input->source);
        continue;
      }
    }
    Tiling own{Shape(input->map.size(), 1), Shape(input->map.size(), 1)};
    Axes own_order;
    for (const int loop_axis : order) {
      const auto entry = std::ranges::find(input->map, loop_axis, &AxisMap::axis);
      if (entry == input->map.end()) continue;
      const int axis = own_order.emplace_back(entry - input->map.begin());
      own.cell[axis] = tiling.cell[loop_axis];
      own.tile[axis] = tiling.tile[loop_axis];
    }
    if (source.cost().cached > 0 && own_order.size() < order.size()) revisits_chunks_ = true;
    input->source = adapt(input->source, operand_region(input->map, loop), own, own_order);
  }
  return nest;
}

parallel::Workers InputStaging::with_cache(parallel::Workers workers) const {
  ChunkCache::Room& room = workers.cache;
  // With less room, buffers are used again, and that spares the page faults of new ones.
  if (!revisits_chunks_)
    room.for_parts = std::min(room.for_parts, 4 * room.in_a_tile * workers.threads);
  if (wanted_.for_parts <= room.for_parts && wanted_.for_wholes <= room.for_wholes) return workers;
  const Index least = workers.threads * room.in_a_tile;
  const Index free = std::max<Index>(
      settings_.memory - parallel::common_bytes_in_use() - workers.working_bytes, 0);
  room.for_parts = least + std::min(wanted_.for_parts, free);
  room.for_wholes =
      std::min(std::max(wanted_.for_wholes, room.for_wholes), free + least - room.for_parts);
  return workers;
}

}  // namespace ndc::exec
