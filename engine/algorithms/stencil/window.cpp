#include "engine/algorithms/stencil/window.h"

#include <algorithm>
#include <cmath>

#include <cstring>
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
        most_elements_(most_elements(type, *operand_, filter, settings)) {}

  void read(const Region& region, std::byte* out) const override {
    const Shape shape = shape_of(region);
    const Box whole{out, c_strides(shape, itemsize(type().dtype))};
    const Shape piece = piece_shape(region);
    const plan::TileGrid grid(shape, {piece, piece}, layout().order);
    for (Index number = 0; number < grid.tile_count(); ++number) {
      throw_if_interrupted();
      if (const std::optional<Region> part = grid.tile(number))
        fill(plan::within(region, *part), whole.select(*part));
    }
  }

  std::string describe() const override {
    return formatted("{}({}, window={})", filter_.kernel.name, operand_->describe(),
                     filter_.window.shape);
  }

 private:
  /// The halos of a chain of windows add up, and so do their grains.
  static Layout layout_for(const ArrayType& type, const Source& operand, const Window& window) {
    Layout layout = Layout::dense(type, c_order(type.ndim()));
    layout.accommodate(operand.layout());
    for (int axis = 0; axis < type.ndim(); ++axis) {
      layout.grain[axis] = std::min(
          layout.grain[axis] + plan::tile_to_halo * (window.shape[axis] - 1), type.shape[axis]);
    }
    return layout;
  }

  static Index bytes_per_element(const ArrayType& type, const Source& operand,
                                 const WindowKernel& kernel) {
    return reading_bytes_per_element(operand) + itemsize(operand.type().dtype) +
           itemsize(kernel.input) + 2 * itemsize(kernel.output) + itemsize(type.dtype) +
           kernel.workspace;
  }

  /// In a padded piece: few enough for the cache, unless the halos would then be most of the work.
  static Index most_elements(const ArrayType& type, const Source& operand, const Filter& filter,
                             const Settings& settings) {
    // With fewer, each window of a chain would cut up the pieces of the next, and repeat its work.
    constexpr double always_affordable = 64 * kibibyte;
    const Shape grain = layout_for(type, operand, filter.window).grain;
    double wanted = 1;
    double all = 1;
    for (int axis = 0; axis < type.ndim(); ++axis) {
      wanted *= static_cast<double>(grain[axis] + filter.window.shape[axis] - 1);
      all *= static_cast<double>(type.shape[axis] + filter.window.shape[axis] - 1);
    }
    const Index affordable =
        std::min(2 * settings.tile_bytes, plan::affordable_tile_bytes(settings) /
                                              bytes_per_element(type, operand, filter.kernel));
    const Index cached = settings.tile_bytes / 2 / itemsize(filter.kernel.input);
    const double most =
        std::min(std::max(wanted, static_cast<double>(cached)),
                 std::max({static_cast<double>(affordable), always_affordable,
                           4 * static_cast<double>(element_count(filter.window.shape))}));
    return static_cast<Index>(std::min(most, all));
  }

  static ReadCost cost_for(const ArrayType& type, const Source& operand, const Filter& filter,
                           const Settings& settings) {
    return {.fixed = operand.cost().fixed + most_elements(type, operand, filter, settings) *
                                                bytes_per_element(type, operand, filter.kernel),
            .cached = operand.cost().cached *
                      plan::chunks_under_halo(operand, halo_of(filter.window.shape))};
  }

  /// Whether the positions along that axis are just those of the operand.
  bool passes_through(int axis) const {
    return filter_.window.shape[axis] == 1 && filter_.window.before[axis] == 0;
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

  /// Halves the side that is longest for its grain, until what it covers is small enough.
  Shape piece_shape(Region piece) const {
    constexpr Index elements_per_read = 4096;
    const Index count = element_count(shape_of(piece));
    for (int axis = 0; axis < std::ssize(piece); ++axis) {
      const Index skipped = piece[axis].step - filter_.window.shape[axis];
      if (!passes_through(axis) && skipped > elements_per_read * piece[axis].count / count)
        piece[axis].count = 1;
    }
    const auto grains = [&](int axis) {
      const Index span = piece[axis].count * (passes_through(axis) ? 1 : piece[axis].step);
      return piece[axis].count > 1
                 ? static_cast<double>(span) / static_cast<double>(layout().grain[axis])
                 : 0;
    };
    while (element_count(shape_of(covered_by(piece))) > most_elements_) {
      Index& longest = piece[*std::ranges::max_element(layout().order, {}, grains)].count;
      longest = ceil_div(longest, 2);
    }
    return shape_of(piece);
  }

  HaloTile tile_over(const Shape& covered) const {
    // Rows at a multiple of this distance would crowd into a few of the cache's sets.
    constexpr Index crowding_stride = kibibyte;
    constexpr Index cache_line = 64;
    HaloTile tile{covered, covered, {}, {}, {}};
    for (int axis = 0; axis < type().ndim(); ++axis)
      tile.shape[axis] -= filter_.window.shape[axis] - 1;
    const Index size = itemsize(filter_.kernel.input);
    if (covered.size() > 1 && covered.back() * size % crowding_stride == 0 &&
        element_count(without_last(filter_.window.shape)) > 1)
      tile.padded_shape.back() += cache_line / size;
    tile.strides = c_strides(tile.padded_shape, 1);
    return tile;
  }

  void fill(const Region& piece, const Box& out) const {
    const WindowKernel& kernel = filter_.kernel;
    const Region covered = covered_by(piece);
    HaloTile tile = tile_over(shape_of(covered));
    const Index padded_count = element_count(tile.padded_shape);
    const Index count = element_count(tile.shape);
    const DType given = operand_->type().dtype;
    const Index size = itemsize(type().dtype);

    ScratchFrame frame;
    std::byte* const fill = frame.take(max_itemsize);
    fill_->read({}, fill);
    std::byte* const elements = frame.take(padded_count * itemsize(given));
    if (tile.padded_shape != shape_of(covered))
      std::memset(elements, 0, padded_count * itemsize(given));
    read_extended(*operand_, filter_.window.boundary, fill, covered,
                  {elements, c_strides(tile.padded_shape, itemsize(given))});
    Strides strides = c_strides(tile.shape, size);
    const bool is_direct = kernel.run && tile.shape == shape_of(piece) &&
                           same_strides(tile.shape, strides, out.strides);
    std::byte* const results = is_direct    ? out.data
                               : kernel.run ? frame.take(count * size)
                                            : elements;
    if (kernel.run) {
      tile.padded =
          given == kernel.input ? elements : frame.take(padded_count * itemsize(kernel.input));
      if (tile.padded != elements)
        cast_loop(given, kernel.input).kernel(&elements, tile.padded, padded_count);
      tile.out =
          kernel.output == type().dtype ? results : frame.take(count * itemsize(kernel.output));
      kernel.run(tile);
      if (tile.out != results) {
        const Kernel convert = filter_.to_result.kernel_in(cast_loop(kernel.output, type().dtype));
        filter_.to_result.report(convert(&tile.out, results, count), type().dtype);
      }
    }
    for (int axis = 0; axis < type().ndim(); ++axis)
      strides[axis] *= passes_through(axis) ? 1 : piece[axis].step;
    if (!is_direct) copy_box(shape_of(piece), size, out, {results, strides});
  }

  SourcePtr operand_;
  SourcePtr fill_;
  Filter filter_;
  Index most_elements_;
};

/// Whether the array comes from windows that would repeat too much work under one more halo.
bool is_too_deep(const NodePtr& array, Shape halo) {
  constexpr Index most_windows = 8;
  constexpr double tile_elements = 256 * kibibyte;
  constexpr double most_repeats = 3;
  Index windows = 0;
  for_each_node({&array, 1}, [&](const NodePtr& node) {
    const auto* derive = node->as<op::Derive>();
    if (derive != nullptr && !derive->halo.empty()) {
      ++windows;
      for (std::size_t back = 1; back <= std::min(halo.size(), derive->halo.size()); ++back)
        halo[halo.size() - back] += derive->halo[derive->halo.size() - back];
    }
    return !node->as<op::Materialize>() && !node->as<op::Call>();
  });
  std::erase(halo, 0);
  double repeats = 1;
  for (const Index width : halo) {
    repeats *= 1 + static_cast<double>(width) /
                       std::pow(tile_elements, 1 / static_cast<double>(halo.size()));
  }
  return windows >= most_windows || (windows > 0 && repeats > most_repeats);
}

NodePtr halo_node(const ArrayType& type, const NodePtr& array, const NodePtr& fill,
                  HaloSource::Filter filter) {
  Shape halo = halo_of(filter.window.shape);
  const NodePtr operand = is_too_deep(array, halo) ? materialized(array) : array;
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

void HaloTile::fill_by_runs(Index size, Index longest,
                            const std::function<void(Index, Index, std::byte*)>& compute) const {
  // A run takes in more axes until it is long enough, and then those that add no gaps.
  constexpr Index shortest_run = 128;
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
  // Going down the runs a strip at a time keeps the rows that they share in the nearest cache.
  const Index strip = spare != nullptr ? span : longest;
  for (Index left = 0; left < span; left += strip) {
    std::byte* next = out;
    Shape position(outer);
    do {
      const Index first =
          std::inner_product(position.begin(), position.end(), strides.begin(), Index{0});
      for (Index done = left; done < std::min(left + strip, span); done += longest) {
        throw_if_interrupted();
        compute(first + done, std::min(longest, span - done),
                (spare != nullptr ? spare : next) + done * size);
      }
      if (spare != nullptr) close_gaps(next, spare);
      next += count * size;
    } while (advance(position, runs));
  }
}

NodePtr with_room_for_fill(const NodePtr& array, const Window& window) {
  const DType dtype = array->dtype();
  const double fill = window.boundary == Boundary::constant ? window.fill : 0;
  const bool is_held =
      is_inexact(dtype)         ? std::isnan(fill) || real_value(rounded_to(fill, dtype)) == fill
      : dtype == DType::boolean ? fill == 0 || fill == 1
                                : fill == std::trunc(fill) && std::abs(fill) < 0x1p64 &&
                                      fits(static_cast<Int128>(fill), dtype);
  return is_held ? array : cast(array, DType::float64);
}

NodePtr windowed(const NodePtr& array, const Window& window, const NodePtr& fill,
                 WindowKernel kernel, DType result) {
  op::Map to_result = map_of(cast_ufunc(), cast_loop(kernel.output, result));
  // Among floats, an infinity speaks for itself.
  to_result.is_checked &= !is_inexact(result);
  return halo_node({result, array->shape()}, array, fill, {window, std::move(kernel), to_result});
}

NodePtr extended(const NodePtr& array, const Shape& margins, Boundary boundary, double fill) {
  const Window window{Shape(array->ndim(), 1), margins, boundary, fill};
  const NodePtr roomy = with_room_for_fill(array, window);
  ArrayType type = roomy->type();
  for (int axis = 0; axis < type.ndim(); ++axis) type.shape[axis] += 2 * margins[axis];
  return halo_node(type, roomy, fill_for(roomy, window),
                   {window, {"extend", type.dtype, type.dtype, {}}, {}});
}

NodePtr fill_for(const NodePtr& array, const Window& window) {
  const double fill = window.boundary == Boundary::constant ? window.fill : 0;
  return cast(constant(fill, DType::float64), array->dtype());
}

}  // namespace ndc::algorithms
