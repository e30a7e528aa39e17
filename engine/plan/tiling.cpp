#include "engine/plan/tiling.h"

#include <algorithm>
#include <utility>

namespace ndc::plan {
namespace {

/// Halves the side with the most chunks until the box is small enough or a single chunk.
void shrink(Shape& box, const Shape& chunk, Index most_elements) {
  while (element_count(box) > most_elements) {
    Shape chunks(box.size());
    std::transform(box.begin(), box.end(), chunk.begin(), chunks.begin(), ceil_div);
    const auto axis = std::max_element(chunks.begin(), chunks.end()) - chunks.begin();
    if (chunks[axis] == 1) return;
    box[axis] = ceil_div(chunks[axis], 2) * chunk[axis];
  }
}

/// Multiplies the fastest sides first, which makes runs long.
void grow(Shape& box, const Shape& shape, const Axes& order, Index target) {
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    const Index factor = std::max<Index>(target / element_count(box), 1);
    box[*axis] = std::min(shape[*axis], box[*axis] * factor);
    if (box[*axis] < shape[*axis]) return;
  }
}

bool is_slab(const Shape& box, const Shape& shape) {
  return run_of(box, shape) == element_count(box);
}

}  // namespace

Index largest_ordinary_tile(Index bytes_per_element, const Settings& settings) {
  // By default a 512 x 512 frame, or 8 MiB of operands.
  const Index bytes = settings.tile_bytes;
  return std::max<Index>(std::min(bytes / 2, 16 * bytes / bytes_per_element), 1);
}

Tiling choose_tiling(const Shape& shape, const Layout& layout, Index bytes_per_element,
                     Index most_elements, const Settings& settings, Index scale) {
  Shape box(shape.size());
  Shape one_chunk(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    box[axis] = std::min(shape[axis], round_up(layout.grain[axis], layout.chunk[axis]));
    one_chunk[axis] = std::min(shape[axis], layout.chunk[axis]);
  }
  shrink(box, layout.chunk, most_elements);
  if (box == one_chunk && element_count(box) > largest_ordinary_tile(bytes_per_element, settings)) {
    const Layout within_chunk{layout.order, layout.grain, Shape(shape.size(), 1)};
    return {
        box,
        choose_tiling(box, within_chunk, bytes_per_element, most_elements, settings, scale).tile};
  }
  grow(box, shape, layout.order,
       std::min(scale * settings.tile_bytes / bytes_per_element, most_elements));
  return {box, box};
}

Tiling ordinary_tiling(const Shape& shape, const Layout& layout, Index bytes_per_element,
                       const Settings& settings) {
  return choose_tiling(shape, layout, bytes_per_element,
                       largest_ordinary_tile(bytes_per_element, settings), settings);
}

Tiling choose_writing_tiling(const ArrayType& type, const Layout& layout, const Shape& sink_chunk,
                             Index bytes_per_element, Index affordable_bytes,
                             const Settings& settings) {
  constexpr Index most_writes_to_a_page = 4;
  const Index ordinary = largest_ordinary_tile(bytes_per_element, settings);
  const Index most_elements =
      std::clamp(affordable_bytes / bytes_per_element, ordinary, 16 * ordinary);
  const auto tiling_for = [&](const Layout& chosen, Index largest_scale) {
    const Index scale = std::clamp<Index>(affordable_bytes / settings.tile_bytes, 1, largest_scale);
    return choose_tiling(type.shape, chosen, bytes_per_element, most_elements, settings, scale);
  };
  const Layout sink = sink_chunk.empty() ? Layout::dense(type, c_order(type.ndim()))
                                         : Layout::chunked(type.shape, sink_chunk);
  Layout both = sink;
  both.accommodate(layout);
  // Threads take turns at writing to a file, so fewer and longer writes are about 25% faster.
  const Tiling tiling = tiling_for(both, 4);
  const bool is_ragged = !sink.is_chunked() && layout.is_chunked() &&
                         tiles_to_cover(sink.grain, tiling.tile) > most_writes_to_a_page;
  if (is_ragged) return tiling_for(sink, 16);
  // Each row of a tile that is not a slab takes a write of its own, so it had better be long.
  return sink.is_chunked() || is_slab(tiling.tile, type.shape) ? tiling : tiling_for(both, 32);
}

Tiling choose_scattering_tiling(const Shape& shape, const Layout& layout, Index bytes_per_element,
                                const Settings& settings) {
  constexpr Index shortest_run = 64;
  Layout both = layout;
  Index wanted = shortest_run;
  for (std::size_t axis = shape.size(); axis-- > 0; wanted = ceil_div(wanted, shape[axis]))
    both.grain[axis] = std::max(both.grain[axis], std::min(wanted, shape[axis]));
  return ordinary_tiling(shape, both, bytes_per_element, settings);
}

Shape choose_band(const ArrayType& type, const Shape& tile, Index most_bytes,
                  const Settings& settings) {
  Shape band = tile;
  for (std::size_t axis = band.size(); axis-- > 0;) {
    // Whole rows are the best to write. Several need make only a fair run, and leave the band
    // small.
    const bool is_last = axis + 1 == band.size();
    const Shape cell(type.shape.begin() + static_cast<Index>(axis) + 1, type.shape.end());
    const Index wanted =
        ceil_div(is_last ? 4 * settings.tile_bytes : ceil_div(settings.tile_bytes, 8),
                 ArrayType{type.dtype, cell}.nbytes());
    const Index affordable = most_bytes / ArrayType{type.dtype, band}.nbytes();
    const Index tiles = std::max<Index>(std::min(ceil_div(wanted, tile[axis]), affordable), 1);
    band[axis] = std::min(type.shape[axis], tiles * tile[axis]);
    if (band[axis] < type.shape[axis]) break;
  }
  return band;
}

void deepen_for_reducing(Layout& layout, const Shape& shape, const Axes& axes) {
  Index rows_wanted = layout.is_chunked() ? 4 : 8;
  for (auto axis = layout.order.rbegin(); axis != layout.order.rend(); ++axis) {
    if (!contains(axes, *axis)) continue;
    layout.grain[*axis] = std::max(layout.grain[*axis], rows_wanted);
    rows_wanted = ceil_div(rows_wanted, shape[*axis]);
  }
}

Index chunks_under_halo(const Source& source, const Shape& halo) {
  Index chunks = 1;
  for (std::size_t axis = 0; axis < halo.size() && source.cost().cached > 0; ++axis) {
    const Index chunk = source.layout().chunk[axis];
    if (halo[axis] > 0)
      chunks *= std::min(ceil_div((tile_to_halo + 1) * halo[axis], chunk) + 2,
                         ceil_div(source.type().shape[axis], chunk));
  }
  return chunks;
}

Index run_of(const Shape& box, const Shape& shape) {
  Index run = 1;
  for (std::size_t axis = box.size(); axis-- > 0;) {
    run *= box[axis];
    if (box[axis] < shape[axis]) break;
  }
  return run;
}

Index affordable_tile_bytes(const Settings& settings) {
  return settings.memory / 4 / settings.threads;
}

Index tiles_to_cover(const Shape& grain, const Shape& tile) {
  Index count = 1;
  for (std::size_t axis = 0; axis < tile.size(); ++axis) count *= ceil_div(grain[axis], tile[axis]);
  return count;
}

bool suits_c_order(const ArrayType& type, Layout layout, Index bytes_per_element,
                   const Settings& settings) {
  layout.order = c_order(type.ndim());
  const Tiling tiling = ordinary_tiling(type.shape, layout, bytes_per_element, settings);
  return is_slab(tiling.cell, type.shape) && is_slab(tiling.tile, type.shape);
}

Region within(const Region& region, Region part) {
  for (std::size_t axis = 0; axis < part.size(); ++axis) {
    part[axis].start = region[axis].start + part[axis].start * region[axis].step;
    part[axis].step *= region[axis].step;
  }
  return part;
}

Layout layout_within(const Source& source, const Region& region) {
  Layout layout = source.layout();
  for (std::size_t axis = 0; axis < region.size(); ++axis) {
    for (Index* side : {&layout.grain[axis], &layout.chunk[axis]})
      *side = std::min(ceil_div(*side, region[axis].step), region[axis].count);
  }
  return layout;
}

Index chunk_writing_bytes(DType dtype, const Shape& sink_chunk) {
  return sink_chunk.empty() ? 0 : 3 * ArrayType{dtype, sink_chunk}.nbytes();
}

TileGrid::TileGrid(Shape shape, Tiling tiling, Axes order)
    : shape_(std::move(shape)), tiling_(std::move(tiling)), order_(std::move(order)) {
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    cells_.push_back(ceil_div(shape_[axis], tiling_.cell[axis]));
    tiles_.push_back(ceil_div(tiling_.cell[axis], tiling_.tile[axis]));
  }
}

std::optional<Region> TileGrid::tile(Index number) const {
  Index cell = number / tiles_per_cell();
  Index within = number % tiles_per_cell();
  Region region(shape_.size());
  for (auto next = order_.rbegin(); next != order_.rend(); ++next) {
    const int axis = *next;
    const Index cell_start = cell % cells_[axis] * tiling_.cell[axis];
    const Index cell_length = std::min(tiling_.cell[axis], shape_[axis] - cell_start);
    const Index offset = within % tiles_[axis] * tiling_.tile[axis];
    if (offset >= cell_length) return std::nullopt;
    region[axis] = {cell_start + offset, std::min(tiling_.tile[axis], cell_length - offset)};
    cell /= cells_[axis];
    within /= tiles_[axis];
  }
  return region;
}

TileGrid TileGrid::along(const Axes& axes) const {
  Shape shape = shape_;
  Tiling tiling = tiling_;
  for (const int axis : order_) {
    if (!contains(axes, axis)) shape[axis] = tiling.cell[axis] = tiling.tile[axis] = 1;
  }
  return {std::move(shape), std::move(tiling), order_};
}

}  // namespace ndc::plan
