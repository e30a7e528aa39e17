#include "engine/algorithms/stencil/window.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/algorithms/reading.h"
#include "engine/base/interrupt.h"
#include "engine/base/text.h"
#include "engine/graph/elementwise.h"
#include "engine/plan/tiling.h"
#include "engine/storage/box_copy.h"

namespace ndc::algorithms {
namespace {

Shape halo_of(Shape window) {
  for (Index& length : window) --length;
  return window;
}

/// How a region is cut up, so that what each part covers is small enough.
struct Parts {
  Shape grain;  ///< Their proportions.
  Index most_elements;
  bool has_short_rows = false;  ///< Whether rows are never longer than the grain.

  /// As large as the `window` needs around one grain, but from `least` to `most`, and no larger
  /// than it needs around the whole `shape`.
  Parts(Shape own_grain, const Shape& window, const Shape& shape, Index least, Index most)
      : grain(std::move(own_grain)) {
    const auto covered = [&](const Shape& box) {
      double count = 1;
      for (std::size_t axis = 0; axis < box.size(); ++axis)
        count *= static_cast<double>(box[axis] + window[axis] - 1);
      return static_cast<Index>(std::min(count, 0x1p60));
    };
    most = std::max(most, 4 * element_count(window));
    most_elements = std::min({std::max(covered(grain), least), most, covered(shape)});
  }
};

Shape with_halos(Shape grain, const Shape& window, const Shape& shape) {
  for (std::size_t axis = 0; axis < grain.size(); ++axis)
    grain[axis] = std::min(grain[axis] + plan::tile_to_halo * (window[axis] - 1), shape[axis]);
  return grain;
}

/// A region is read in pieces that suit the operand, and each is filtered in blocks that stay in
/// the cache.
class HaloSource final : public Source {
 public:
  struct Filter {
    Window window;
    WindowKernel kernel;  ///< Without `run`, the elements are only copied.
    op::Map to_result;
  };

  HaloSource(const ArrayType& type, const std::vector<SourcePtr>& sources, const Filter& filter,
             const Settings& settings)
      : Source(type, layout_for(type, *sources[0], filter.window),
               cost_for(type, *sources[0], filter, settings)),
        operand_(sources[0]),
        fill_(sources[1]),
        filter_(filter),
        pieces_(pieces_for(type, *operand_, filter.window, settings)),
        blocks_(blocks_for(type, filter, settings)) {}

  void read(const Region& region, std::byte* out) const override {
    const Index size = itemsize(operand_->type().dtype);
    const auto fill_piece = [&](const Region& piece, const Region& /*place*/, const Box& to) {
      const Region covered = covered_by(piece);
      ScratchFrame frame;
      std::byte* const fill = frame.take(size);
      fill_->read({}, fill);
      const Box elements{frame.take(element_count(shape_of(covered)) * size),
                         c_strides(shape_of(covered), size)};
      read_extended(*operand_, filter_.window.boundary, fill, covered, elements);
      for_each_part(piece, blocks_, to, [&](const Region& block, Region place, const Box& part) {
        for (int axis = 0; axis < type().ndim(); ++axis) place[axis].start *= step_in(piece, axis);
        fill_block(block, elements.select(place), part);
      });
    };
    for_each_part(region, pieces_, {out, c_strides(shape_of(region), itemsize(type().dtype))},
                  fill_piece);
  }

  std::string describe() const override {
    return formatted("{}({}, window={})", filter_.kernel.name, operand_->describe(),
                     filter_.window.shape);
  }

 private:
  /// With fewer elements in a piece, each window of a chain would cut up the pieces of the next,
  /// and repeat its work.
  static constexpr Index always_affordable = 64 * kibibyte;

  /// The halos of a chain of windows add up, and so do their grains.
  static Layout layout_for(const ArrayType& type, const Source& operand, const Window& window) {
    Layout layout = Layout::dense(type, c_order(type.ndim()));
    layout.accommodate(operand.layout());
    layout.grain = with_halos(layout.grain, window.shape, type.shape);
    return layout;
  }

  static Index piece_bytes(const Source& operand) {
    return reading_bytes_per_element(operand) + itemsize(operand.type().dtype);
  }

  static Parts pieces_for(const ArrayType& type, const Source& operand, const Window& window,
                          const Settings& settings) {
    // A chain has a piece of each of its windows in memory.
    const Index affordable = std::min(
        2 * settings.tile_bytes, plan::affordable_tile_bytes(settings) / piece_bytes(operand) / 2);
    return {layout_for(type, operand, window).grain, window.shape, type.shape,
            settings.tile_bytes / itemsize(operand.type().dtype),
            std::max(affordable, always_affordable)};
  }

  static Parts blocks_for(const ArrayType& type, const Filter& filter, const Settings& settings) {
    // Many rows of this length fit in the L1 cache.
    constexpr Index row_bytes = kibibyte;
    const Index size = itemsize(filter.kernel.input);
    Shape grain(type.ndim(), 1);
    for (Index axis = type.ndim(), wanted = row_bytes / size; axis-- > 0;
         wanted = ceil_div(wanted, type.shape[axis]))
      grain[axis] = wanted;
    const Shape& window = filter.window.shape;
    Parts blocks(with_halos(grain, window, type.shape), window, type.shape,
                 settings.tile_bytes * 3 / 8 / size, always_affordable);
    blocks.has_short_rows = !window.empty() && window.back() == 1 && element_count(window) > 1;
    return blocks;
  }

  static ReadCost cost_for(const ArrayType& type, const Source& operand, const Filter& filter,
                           const Settings& settings) {
    const WindowKernel& kernel = filter.kernel;
    const Index block_bytes = itemsize(operand.type().dtype) + itemsize(kernel.input) +
                              2 * itemsize(kernel.output) + itemsize(type.dtype) + kernel.workspace;
    return {.fixed = operand.cost().fixed +
                     pieces_for(type, operand, filter.window, settings).most_elements *
                         piece_bytes(operand) +
                     blocks_for(type, filter, settings).most_elements * block_bytes,
            .cached = operand.cost().cached *
                      plan::chunks_under_halo(operand, halo_of(filter.window.shape))};
  }

  /// Whether the positions along that axis are just those of the operand.
  bool passes_through(int axis) const {
    return filter_.window.shape[axis] == 1 && filter_.window.before[axis] == 0;
  }

  /// How far apart the region's positions lie in what it covers.
  Index step_in(const Region& region, int axis) const {
    return passes_through(axis) ? 1 : region[axis].step;
  }

  Region covered_by(Region region) const {
    for (int axis = 0; axis < std::ssize(region); ++axis) {
      if (passes_through(axis)) continue;
      Interval& along = region[axis];
      along = {along.start - filter_.window.before[axis],
               along.last() - along.start + filter_.window.shape[axis]};
    }
    return region;
  }

  /// Halves the side that is longest for its grain, until what it covers is small enough. Positions
  /// that lie far apart are taken one by one.
  Shape part_shape(Region part, const Parts& parts) const {
    constexpr Index elements_per_read = 4096;
    const Index count = element_count(shape_of(part));
    for (int axis = 0; axis < std::ssize(part); ++axis) {
      const Index skipped = step_in(part, axis) - filter_.window.shape[axis];
      if (skipped > elements_per_read * part[axis].count / count) part[axis].count = 1;
    }
    if (parts.has_short_rows) part.back().count = std::min(part.back().count, parts.grain.back());
    const auto grains = [&](int axis) {
      const auto span = static_cast<double>((part[axis].count - 1) * step_in(part, axis));
      return span / static_cast<double>(parts.grain[axis]);
    };
    while (element_count(shape_of(covered_by(part))) > parts.most_elements) {
      Index& longest = part[*std::ranges::max_element(layout().order, {}, grains)].count;
      longest = ceil_div(longest, 2);
    }
    return shape_of(part);
  }

  /// `visit` gets each part, its place in the region, and its share of `out`.
  template <class Visit>
  void for_each_part(const Region& region, const Parts& parts, const Box& out,
                     const Visit& visit) const {
    const Shape shape = part_shape(region, parts);
    const plan::TileGrid grid(shape_of(region), {shape, shape}, layout().order);
    for (Index number = 0; number < grid.tile_count(); ++number) {
      throw_if_interrupted();
      if (const std::optional<Region> place = grid.tile(number))
        visit(plan::within(region, *place), *place, out.select(*place));
    }
  }

  /// `from` starts at the corner of the block's first window.
  void fill_block(const Region& block, const Box& from, const Box& out) const {
    const WindowKernel& kernel = filter_.kernel;
    const Index size = itemsize(type().dtype);
    const auto copy_out = [&](ConstBox results) {
      for (int axis = 0; axis < type().ndim(); ++axis)
        results.strides[axis] *= step_in(block, axis);
      copy_box(shape_of(block), size, out, results);
    };
    if (!kernel.run) return copy_out({from.data, from.strides});

    const Shape padded = shape_of(covered_by(block));
    ScratchFrame frame;
    HaloTile tile{padded, padded, c_strides(padded, 1), as_input(padded, from, frame), nullptr};
    for (int axis = 0; axis < type().ndim(); ++axis)
      tile.shape[axis] -= filter_.window.shape[axis] - 1;
    const Index count = element_count(tile.shape);
    const Strides strides = c_strides(tile.shape, size);
    const bool is_direct =
        tile.shape == shape_of(block) && same_strides(tile.shape, strides, out.strides);
    std::byte* const results = is_direct ? out.data : frame.take(count * size);
    tile.out =
        kernel.output == type().dtype ? results : frame.take(count * itemsize(kernel.output));
    kernel.run(tile);
    if (tile.out != results) {
      const Kernel convert = filter_.to_result.kernel_in(cast_loop(kernel.output, type().dtype));
      filter_.to_result.report(convert(&tile.out, results, count), type().dtype);
    }
    if (!is_direct) copy_out({results, strides});
  }

  /// A dense copy in the kernel's dtype.
  std::byte* as_input(const Shape& shape, const Box& from, ScratchFrame& frame) const {
    const DType given = operand_->type().dtype;
    const DType wanted = filter_.kernel.input;
    const Index count = element_count(shape);
    Box dense{from.data, c_strides(shape, itemsize(given))};
    if (given == wanted || !same_strides(shape, dense.strides, from.strides)) {
      dense.data = frame.take(count * itemsize(given));
      copy_box(shape, itemsize(given), dense, {from.data, from.strides});
    }
    if (given == wanted) return dense.data;
    std::byte* const converted = frame.take(count * itemsize(wanted));
    cast_loop(given, wanted).kernel(&dense.data, converted, count);
    return converted;
  }

  SourcePtr operand_;
  SourcePtr fill_;
  Filter filter_;
  Parts pieces_;
  Parts blocks_;
};

/// Whether the array comes from windows that would repeat too much work under one more. They do if
/// no tile could be several times as long as all their halos, and have long rows too.
bool is_too_deep(const NodePtr& array, Shape window) {
  constexpr Index most_windows = 8;
  constexpr Index largest_tile = 4 * mebibyte;
  Index windows = 0;
  for_each_node({&array, 1}, [&](const NodePtr& node) {
    const auto* derive = node->as<op::Derive>();
    if (derive != nullptr && !derive->halo.empty()) {
      ++windows;
      for (std::size_t back = 1; back <= std::min(window.size(), derive->halo.size()); ++back)
        window[window.size() - back] += derive->halo[derive->halo.size() - back];
    }
    return !node->as<op::Materialize>() && !node->as<op::Call>();
  });
  const Shape rows = Layout::dense(array->type(), c_order(array->ndim())).grain;
  return windows >= most_windows ||
         (windows > 0 && element_count(with_halos(rows, window, array->shape())) > largest_tile);
}

NodePtr halo_node(const ArrayType& type, const NodePtr& array, const NodePtr& fill,
                  HaloSource::Filter filter) {
  const NodePtr operand = is_too_deep(array, filter.window.shape) ? materialized(array) : array;
  Shape halo = halo_of(filter.window.shape);
  const auto open = [type, filter = std::move(filter)](const std::vector<SourcePtr>& sources,
                                                       const Settings& settings) {
    return std::make_shared<HaloSource>(type, sources, filter, settings);
  };
  return make_node(type, op::Derive{.open = open, .halo = std::move(halo)}, {operand, fill});
}

}  // namespace

std::vector<Index> HaloTile::offsets_of(const Shape& window,
                                        std::span<const Index> positions) const {
  std::vector<Index> offsets;
  offsets.reserve(positions.size());
  for (Index position : positions) {
    Index& offset = offsets.emplace_back(0);
    for (std::size_t axis = window.size(); axis-- > 0; position /= window[axis])
      offset += position % window[axis] * strides[axis];
  }
  return offsets;
}

void HaloTile::fill_by_runs(Index size,
                            const std::function<void(Index, Index, std::byte*)>& compute) const {
  // A run takes in more axes until it is long enough, and then those that add no gaps.
  constexpr Index shortest_run = 128;
  constexpr Index longest_run = 2048;
  Index outer = std::ssize(shape);
  Index count = 1;
  Index span = 1;
  while (outer > 0 && (count < shortest_run || strides[outer - 1] == count)) {
    --outer;
    count *= shape[outer];
    span += (shape[outer] - 1) * strides[outer];
  }
  const Shape runs(shape.begin(), shape.begin() + outer);
  const Shape run(shape.begin() + outer, shape.end());
  Strides run_strides(strides.begin() + outer, strides.end());
  for (Index& stride : run_strides) stride *= size;
  const BoxCopy close_gaps(run, size, c_strides(run, size), run_strides);
  ScratchFrame frame;
  std::byte* const spare = span > count ? frame.take(span * size) : nullptr;
  std::byte* next = out;
  Shape position(outer);
  do {
    const Index first =
        std::inner_product(position.begin(), position.end(), strides.begin(), Index{0});
    for (Index done = 0; done < span; done += longest_run) {
      throw_if_interrupted();
      compute(first + done, std::min(longest_run, span - done),
              (spare != nullptr ? spare : next) + done * size);
    }
    if (spare != nullptr) close_gaps(next, spare);
    next += count * size;
  } while (advance(position, runs));
}

NodePtr promoted_for_fill(const NodePtr& array, const Window& window) {
  const DType dtype = array->dtype();
  const double fill = window.boundary == Boundary::constant ? window.fill : 0;
  const bool is_exact =
      is_inexact(dtype)         ? std::isnan(fill) || real_value(rounded_to(fill, dtype)) == fill
      : dtype == DType::boolean ? fill == 0 || fill == 1
                                : fill == std::trunc(fill) && std::abs(fill) < 0x1p64 &&
                                      fits(static_cast<Int128>(fill), dtype);
  return is_exact ? array : cast(array, DType::float64);
}

NodePtr windowed(const NodePtr& array, const Window& window, const NodePtr& fill,
                 WindowKernel kernel, DType result) {
  op::Map to_result = map_of(cast_ufunc(), cast_loop(kernel.output, result));
  // A float that overflows becomes an infinity, which needs no warning.
  to_result.is_checked &= !is_inexact(result);
  return halo_node({result, array->shape()}, array, fill, {window, std::move(kernel), to_result});
}

NodePtr extended(const NodePtr& array, const Shape& margins, Boundary boundary, double fill) {
  const Window window{Shape(array->ndim(), 1), margins, boundary, fill};
  const NodePtr promoted = promoted_for_fill(array, window);
  ArrayType type = promoted->type();
  for (int axis = 0; axis < type.ndim(); ++axis) type.shape[axis] += 2 * margins[axis];
  return halo_node(type, promoted, fill_for(promoted, window),
                   {window, {"extend", type.dtype, type.dtype, {}}, {}});
}

NodePtr fill_for(const NodePtr& array, const Window& window) {
  const double fill = window.boundary == Boundary::constant ? window.fill : 0;
  return cast(constant(fill, DType::float64), array->dtype());
}

}  // namespace ndc::algorithms
