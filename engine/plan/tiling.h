#pragma once

#include <optional>

#include "engine/base/settings.h"
#include "engine/storage/source.h"

namespace ndc::plan {

/// An array is cut into cells of whole chunks, and each cell into tiles. A cell is one tile unless
/// it is a single chunk too large to work on at once.
struct Tiling {
  Shape cell;
  Shape tile;
};

/// The most elements that a tile has unless it is given more room.
Index largest_ordinary_tile(Index bytes_per_element, const Settings& settings);

/// Tiles near `scale` times the size in the settings, but larger where the layout asks. Neither
/// takes them past `most_elements`.
Tiling choose_tiling(const Shape& shape, const Layout& layout, Index bytes_per_element,
                     Index most_elements, const Settings& settings, Index scale = 1);

/// The same, up to largest_ordinary_tile().
Tiling ordinary_tiling(const Shape& shape, const Layout& layout, Index bytes_per_element,
                       const Settings& settings);

/// The tiles in which to write an array of `type` in C order, from elements that suit `layout`.
/// They are whole chunks of the sink, if it has any, and take up to `affordable_bytes` where the
/// two layouts cross. If that is too little for both, they suit the sink.
Tiling choose_writing_tiling(const ArrayType& type, const Layout& layout, const Shape& sink_chunk,
                             Index bytes_per_element, Index affordable_bytes,
                             const Settings& settings);

/// Tiles that stay in cache, for writing where short rows cost no system call each.
Tiling choose_scattering_tiling(const Shape& shape, const Layout& layout, Index bytes_per_element,
                                const Settings& settings);

/// The box of whole tiles, of at most `most_bytes`, whose runs in C order are best for a file.
Shape choose_band(const ArrayType& type, const Shape& tile, Index most_bytes,
                  const Settings& settings);

/// Makes tiles in that layout deep enough along `axes` that loading, storing and merging states is
/// a small part of the work.
void deepen_for_reducing(Layout& layout, const Shape& shape, const Axes& axes);

/// How many elements of such a box follow one another in C order.
Index run_of(const Shape& box, const Shape& shape);

/// What one thread's tile may take where no bit of a result depends on it.
Index affordable_tile_bytes(const Settings& settings);

/// A tile with a halo should be so many times as long as that.
inline constexpr Index tile_to_halo = 4;

/// How many of the source's chunks such a tile needs for each of its own.
Index chunks_under_halo(const Source& source, const Shape& halo);

/// How many such tiles it takes to cover a box of shape `grain`.
Index tiles_to_cover(const Shape& grain, const Shape& tile);

/// Whether walking the array in C order is as cheap as any other way.
bool suits_c_order(const ArrayType& type, Layout layout, Index bytes_per_element,
                   const Settings& settings);

/// Where a `part` of a region lies in the array. The part counts in the region's positions.
Region within(const Region& region, Region part);

/// The source's layout, in positions of the region.
Layout layout_within(const Source& source, const Region& region);

/// The memory that a thread needs to hand a chunk to a sink, which pads, shuffles and compresses
/// it.
Index chunk_writing_bytes(DType dtype, const Shape& sink_chunk);

/// Numbers the tiles: cell after cell, and both in `order`.
class TileGrid {
 public:
  TileGrid(Shape shape, Tiling tiling, Axes order);

  const Tiling& tiling() const { return tiling_; }
  const Axes& order() const { return order_; }
  const Shape& tile_shape() const { return tiling_.tile; }
  Index cell_count() const { return element_count(cells_); }
  Index tiles_per_cell() const { return element_count(tiles_); }
  Index tile_count() const { return cell_count() * tiles_per_cell(); }

  /// Nothing if the tile lies past the edge of the array.
  std::optional<Region> tile(Index number) const;

  /// The same grid over `axes` alone, with length 1 on the others.
  TileGrid along(const Axes& axes) const;

 private:
  Shape shape_;
  Tiling tiling_;
  Axes order_;
  Shape cells_;
  Shape tiles_;
};

}  // namespace ndc::plan
