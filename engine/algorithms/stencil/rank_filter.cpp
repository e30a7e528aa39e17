#include <algorithm>
#include <cstring>
#include <numeric>

#include "engine/algorithms/sort/keys.h"
#include "engine/algorithms/statistics/rank_set.h"
#include "engine/algorithms/stencil/filters.h"
#include "engine/backends/cpu/kernel_set.h"
#include "engine/base/interrupt.h"

namespace ndc::algorithms {
namespace {

/// A sorting network takes neighbouring windows at once, one to a vector lane.
void select_by_network(const HaloTile& tile, DType keys, const std::vector<Index>& offsets,
                       Index rank) {
  constexpr Index row_bytes = cpu::sorting_strip_bytes;
  const Index size = itemsize(keys);
  const Index taps = std::ssize(offsets);
  const auto sort_columns = cpu::kernels().sort_columns;
  tile.fill_by_runs(size, [&](Index first, Index count, std::byte* out) {
    ScratchFrame frame;
    std::byte* const strip = frame.take(taps * row_bytes);
    const auto select = [&](Index done, auto bytes) {
      for (Index tap = 0; tap < taps; ++tap)
        std::memcpy(strip + tap * row_bytes, tile.padded + (first + offsets[tap]) * size + done,
                    bytes);
      sort_columns(keys, strip, taps);
      std::memcpy(out + done, strip + rank * row_bytes, bytes);
    };
    Index done = 0;
    for (; done + row_bytes <= count * size; done += row_bytes)
      select(done, std::integral_constant<std::size_t, row_bytes>());
    if (done < count * size) select(done, count * size - done);
  });
}

/// The offsets that are not among the others after a shift.
std::vector<Index> edge_of(const std::vector<Index>& offsets, Index shift) {
  std::vector<Index> edge;
  std::ranges::copy_if(offsets, std::back_inserter(edge), [&](Index offset) {
    return !std::ranges::binary_search(offsets, offset + shift);
  });
  return edge;
}

/// Sorts the tile once. A window is then a set of ranks, of which only the edges change as it
/// slides.
template <class Key>
void select_by_sliding(const HaloTile& tile, const std::vector<Index>& offsets, Index rank) {
  const Index count = element_count(tile.padded_shape);
  ScratchFrame frame;
  auto* const sorted = reinterpret_cast<std::pair<Key, Index>*>(
      frame.take(count * Index{sizeof(std::pair<Key, Index>)}));
  auto* const ranks = reinterpret_cast<Index*>(frame.take(count * Index{sizeof(Index)}));
  for (Index place = 0; place < count; ++place)
    sorted[place] = {reinterpret_cast<const Key*>(tile.padded)[place], place};
  std::sort(sorted, sorted + count);
  for (Index next = 0; next < count; ++next) ranks[sorted[next].second] = next;

  const auto toggles = [&](int axis) {
    return std::ssize(edge_of(offsets, tile.strides[axis])) +
           std::ssize(offsets) / tile.shape[axis];
  };
  const int axis = std::ranges::min(c_order(static_cast<int>(tile.shape.size())), {}, toggles);
  const Index stride = tile.strides[axis];
  const std::vector<Index> entering = edge_of(offsets, stride);
  const std::vector<Index> leaving = edge_of(offsets, -stride);
  const Strides out_strides = c_strides(tile.shape, 1);
  const Shape lines = with_length(tile.shape, axis, 1);
  RankSet window;
  window.reset(count);
  const auto toggle = [&](const std::vector<Index>& some, Index corner) {
    for (const Index offset : some) window.toggle(ranks[corner + offset]);
  };
  Shape line(lines.size());
  do {
    throw_if_interrupted();
    Index corner = std::inner_product(line.begin(), line.end(), tile.strides.begin(), Index{0});
    Key* const out = reinterpret_cast<Key*>(tile.out) +
                     std::inner_product(line.begin(), line.end(), out_strides.begin(), Index{0});
    toggle(offsets, corner);
    for (Index step = 0; step < tile.shape[axis]; ++step) {
      if (step > 0) {
        toggle(leaving, corner);
        toggle(entering, corner += stride);
      }
      out[step * out_strides[axis]] = sorted[window.nth(rank)].first;
    }
    toggle(offsets, corner);
  } while (advance(line, lines));
}

}  // namespace

NodePtr window_ranks(const NodePtr& array, const Window& window, const Footprint& footprint,
                     Index rank, DType result) {
  const NodePtr values = promoted_for_fill(array, window);
  const NodePtr keys = reversible_keys(values);
  const DType key = keys->dtype();
  // A network's steps grow faster than the window, and narrower keys have more lanes.
  const bool slides = std::ssize(footprint) * itemsize(key) > 640;
  const auto run = [=, shape = window.shape, dtype = values->dtype()](const HaloTile& tile) {
    const std::vector<Index> offsets = tile.offsets_of(shape, footprint);
    const Index count = element_count(tile.shape);
    ScratchFrame frame;
    HaloTile of_keys = tile;
    if (key != dtype) of_keys.out = frame.take(count * itemsize(key));
    if (slides) {
      visit_type(Keys{}, key, [&]<class Key>() { select_by_sliding<Key>(of_keys, offsets, rank); });
    } else {
      select_by_network(of_keys, key, offsets, rank);
    }
    if (key != dtype) restore_from_keys(dtype, of_keys.out, tile.out, count);
  };
  const Index workspace = 2 * itemsize(key) + (slides ? 3 * Index{sizeof(Index)} : 0);
  return windowed(keys, window, reversible_keys(fill_for(values, window)),
                  {"rank", key, values->dtype(), run, workspace}, result);
}

}  // namespace ndc::algorithms
