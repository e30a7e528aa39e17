#include "engine/algorithms/linalg/block_product.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/algorithms/reading.h"
#include "engine/backends/cpu/kernel_set.h"
#include "engine/base/interrupt.h"
#include "engine/exec/configuration.h"
#include "engine/graph/formula.h"
#include "engine/graph/reductions.h"
#include "engine/graph/views.h"
#include "engine/parallel/scheduler.h"
#include "engine/plan/tiling.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/stored_array.h"

namespace ndc::algorithms {
namespace {

/// The length of the fewest equal parts of at most `longest` that cover `whole`.
Index even_part(Index whole, Index longest) { return ceil_div(whole, ceil_div(whole, longest)); }

/// The blocks follow from the shapes alone, and so do the bits of the result.
struct Blocks {
  Index rows;
  Index depth;
  Index columns;
  Index terms_at_once;  ///< Of the depth.

  Blocks(Index all_rows, Index all_depth, Index all_columns, DType dtype, bool is_upper,
         const Settings& settings) {
    const Index area = std::max<Index>(settings.tile_bytes / 2, 1);
    if (all_rows == 1 || all_columns == 1) {
      // No element of the matrix is used twice, so a block is a few long runs that stay in cache.
      const Index room = std::max<Index>(area / 4, 1);
      constexpr Index fewest_terms = 4;
      constexpr Index terms_worth_a_task = 32;
      // Whole rows can be used where they lie.
      columns = all_columns <= room ? all_columns : std::max<Index>(room / 16, 1);
      terms_at_once = std::min(all_depth, round_up(room / columns, fewest_terms));
      depth = std::min(all_depth, round_up(terms_worth_a_task, terms_at_once));
      rows = std::clamp<Index>(room / columns / depth, 1, all_rows);
      return;
    }
    const auto side = static_cast<Index>(std::sqrt(area));
    if (is_upper && all_rows > side && all_depth >= 16 * all_rows &&
        all_rows * all_rows * itemsize(dtype) <= 16 * area) {
      // As one block, a tall operand is read once and need not be stored.
      rows = columns = all_rows;
      constexpr Index tasks = 16;
      depth = std::clamp(ceil_div(all_depth, tasks), 4 * side, 8 * side);
      terms_at_once = even_part(depth, ceil_div(side, 2));
      return;
    }
    rows = std::min(all_rows, side);
    depth = std::min(all_depth, 2 * side);
    columns = std::min(all_columns, side);
    // A thin product has room for a longer block.
    rows = std::min(all_rows, std::max(rows, area / 4 / std::max(depth, columns)));
    columns = std::min(all_columns, std::max(columns, area / 4 / std::max(depth, rows)));
    depth = std::min(all_depth, std::max(depth, area / 4 / std::max(rows, columns)));
    terms_at_once = depth;
    if (rows < all_rows && !is_upper)
      rows = round_up(even_part(all_rows, rows), cpu::product_rows_at_once);
    // Where the result has enough blocks for the threads, fewer products have to be added up.
    if (all_rows >= 2 * side && all_columns >= 2 * side) depth = std::min(all_depth, 4 * depth);
  }
};

/// A task multiplies one pair of blocks. The products for a block of the result are added in order.
class BlockProduct {
 public:
  /// If `is_upper`, the result is symmetric, and only its upper triangle is computed.
  BlockProduct(const Source& left, const Source& right, StoredArray& result, bool is_upper,
               const Settings& settings)
      : settings_(settings),
        left_(left),
        right_(right),
        result_(result),
        is_upper_(is_upper),
        dtype_(result.type().dtype),
        shape_(result.type().shape),
        depth_(left.type().shape.back()),
        blocks_(shape_[shape_.size() - 2], depth_, shape_.back(), dtype_, is_upper, settings),
        steps_(ceil_div(depth_, blocks_.depth)),
        tile_(followed_by(Shape(shape_.size() - 2, 1), {blocks_.rows, blocks_.columns})),
        grid_(shape_, {tile_, tile_}, c_order(result.type().ndim())),
        blocks_in_band_(result.is_sent_elsewhere() ? ceil_div(shape_.back(), blocks_.columns) : 1) {
  }

  void run() const {
    const Index area = element_count(tile_);
    const Index operand_bytes =
        (blocks_.rows + blocks_.columns) * blocks_.terms_at_once * itemsize(dtype_);
    const Index band_bytes = has_bands() ? blocks_.rows * shape_.back() * itemsize(dtype_) : 0;
    const parallel::Workers workers = parallel::Workers::within_budget(
        grid_.tile_count() * steps_, 2 * area * itemsize(wide_dtype()) + band_bytes,
        operand_bytes + 2 * area * itemsize(dtype_) +
            std::max(tile_reading_bytes(left_, settings_), tile_reading_bytes(right_, settings_)),
        left_.cost().cached + right_.cost().cached);
    require_memory(workers.working_bytes);
    const Buffer total(steps_ > 1 ? area * itemsize(wide_dtype()) : 0);
    const Buffer band(band_bytes);
    parallel::fold_tasks(
        workers,
        {grid_.tile_count() / blocks_in_band_, steps_ * blocks_in_band_, area * itemsize(dtype_)},
        [&](Index task, std::byte* product) {
          if (is_wanted(task)) multiply(task, product);
        },
        [&](Index task, const Buffer& product) {
          if (!is_wanted(task)) return;
          if (steps_ > 1) add(task, product.data(), total.data());
          if (task % steps_ < steps_ - 1) return;
          if (has_bands()) return store_in_band(region_of(task), product.data(), band.data());
          if (steps_ > 1) store(region_of(task), product.data());
        });
  }

 private:
  DType wide_dtype() const { return dtype_ == DType::float32 ? DType::float64 : dtype_; }
  bool has_bands() const { return blocks_in_band_ > 1; }
  Region region_of(Index task) const { return grid_.tile(task / steps_).value(); }

  bool is_wanted(Index task) const {
    if (!is_upper_) return true;
    const Region region = region_of(task);
    return region[0].start <= region[1].start;
  }

  bool is_on_diagonal(const Region& region) const {
    return is_upper_ && region[0].start == region[1].start;
  }

  void multiply(Index task, std::byte* product) const {
    throw_if_interrupted();
    const Region region = region_of(task);
    const Index first = task % steps_ * blocks_.depth;
    const Index end = std::min(first + blocks_.depth, depth_);
    std::memset(product, 0, element_count(shape_of(region)) * itemsize(dtype_));
    for (Index term = first; term < end; term += blocks_.terms_at_once)
      add_terms(region, {term, std::min(blocks_.terms_at_once, end - term)}, product);
    if (steps_ == 1 && !has_bands()) store(region, product);
  }

  /// A file takes whole rows much faster than a block's short ones.
  void store_in_band(Region region, const std::byte* product, std::byte* band) const {
    const Index size = itemsize(dtype_);
    const Index width = shape_.back();
    const Shape block{region[region.size() - 2].count, region.back().count};
    copy_box(block, size, {band + region.back().start * size, {width * size, size}},
             {product, c_strides(block, size)});
    if (region.back().last() < width - 1) return;
    region.back() = {0, width};
    result_.write(region, band);
  }

  /// Of a symmetric result, it also stores the mirror image.
  void store(const Region& region, std::byte* product) const {
    const Index size = itemsize(dtype_);
    const Index columns = region.back().count;
    if (is_on_diagonal(region)) {
      for (Index row = 1; row < columns; ++row)
        copy_box({row}, size, {product + row * columns * size, {size}},
                 {product + row * size, {columns * size}});
    } else if (is_upper_) {
      ScratchFrame frame;
      const Shape shape{columns, region[0].count};
      std::byte* const mirrored = frame.take(element_count(shape) * size);
      copy_box(shape, size, {mirrored, c_strides(shape, size)}, {product, {size, columns * size}});
      result_.write({region[1], region[0]}, mirrored);
    }
    result_.write(region, product);
  }

  void add_terms(const Region& region, const Interval& terms, std::byte* product) const {
    ScratchFrame frame;
    const Index size = itemsize(dtype_);
    const std::size_t last = region.size() - 1;
    const auto block_of = [&](const Source& source, std::size_t summed_axis) {
      Region part = region;
      part[summed_axis] = terms;
      const ConstBox box =
          view_as_rows(source, part, frame.take(element_count(shape_of(part)) * size), settings_);
      return cpu::MatrixRows{box.data, box.strides[last - 1] / size};
    };
    const Index rows = region[last - 1].count;
    const cpu::MatrixRows right = block_of(right_, last - 1);
    const cpu::MatrixRows left = is_on_diagonal(region) && left_.resident() == nullptr
                                     ? cpu::MatrixRows{right.data, 1, right.stride}
                                     : block_of(left_, last);
    cpu::kernels().add_product(dtype_, left, right, product, rows, terms.count, region[last].count,
                               is_on_diagonal(region));
  }

  /// After a block's last task, `product` has the whole sum.
  void add(Index task, std::byte* product, std::byte* total) const {
    const Region region = region_of(task);
    const Index count = element_count(shape_of(region));
    const Index wide_size = itemsize(wide_dtype());
    const Kernel widen = cast_loop(dtype_, wide_dtype()).kernel;
    if (task % steps_ == 0) return void(widen(&product, total, count));
    const Kernel plus = folding_loop(ufunc_named("add"), wide_dtype(), {}).kernel;
    const bool is_triangle = is_on_diagonal(region);
    const Index run = is_triangle ? region[1].count : settings_.block_elements;
    ScratchFrame frame;
    std::byte* const wide = frame.take(run * wide_size);
    for (Index start = 0; start < count; start += run) {
      const Index first = start + (is_triangle ? start / run : 0);
      const Index length = std::min(start + run, count) - first;
      const std::byte* const terms = product + first * itemsize(dtype_);
      widen(&terms, wide, length);
      const std::array<const std::byte*, 2> operands{total + first * wide_size, wide};
      plus(operands.data(), total + first * wide_size, length);
    }
    if (task % steps_ == steps_ - 1) cast_loop(wide_dtype(), dtype_).kernel(&total, product, count);
  }

  const Settings& settings_;
  const Source& left_;
  const Source& right_;
  StoredArray& result_;
  bool is_upper_;
  DType dtype_;
  const Shape& shape_;
  Index depth_;
  Blocks blocks_;
  Index steps_;
  Shape tile_;
  plan::TileGrid grid_;
  Index blocks_in_band_;  ///< That are written together.
};

NodePtr product_in_blocks(const NodePtr& left, const NodePtr& right, DType dtype, bool is_upper) {
  const Index rows = left->length(-2);
  const Index depth = left->length(-1);
  const Index columns = right->length(-1);
  const Shape batch =
      broadcast_shapes(without_last(left->shape(), 2), without_last(right->shape(), 2));
  const Blocks blocks(rows, depth, columns, left->dtype(), is_upper, exec::settings());
  const auto prepared = [&](const NodePtr& matrix, bool is_reread) {
    const Shape shape = followed_by(batch, {matrix->length(-2), matrix->length(-1)});
    return broadcast_to(
        is_reread || element_count(shape) > matrix->size() ? materialized(matrix) : matrix, shape);
  };
  const bool has_many_tasks = element_count(batch) > 1 || blocks.rows < rows ||
                              blocks.depth < depth || blocks.columns < columns;
  // To stream is to write whole rows, so blocks that are narrower must wait in a band.
  const Index band_bytes = blocks.rows * columns * itemsize(left->dtype());
  const bool streams =
      columns == blocks.columns || (!is_upper && band_bytes <= exec::settings().memory / 8);
  return call_routine(
      {"matmul",
       {{left->dtype(), followed_by(batch, {rows, columns})}},
       [is_upper](auto operands, auto results, const Settings& settings) {
         BlockProduct(*operands[0], *operands[1], *results[0], is_upper, settings).run();
       },
       streams,
       [=](auto /*operands*/, const Settings& /*settings*/) { return has_many_tasks; },
       dtype},
      {prepared(left, columns > blocks.columns), prepared(right, rows > blocks.rows)})[0];
}

}  // namespace

NodePtr block_product(const NodePtr& left, const NodePtr& right, DType dtype) {
  return product_in_blocks(left, right, dtype, false);
}

NodePtr symmetric_product(const NodePtr& left, const NodePtr& right, DType dtype) {
  return product_in_blocks(left, right, dtype, true);
}

bool suits_symmetric_product(const NodePtr& left, const NodePtr& right) {
  const Index side = left->length(0);
  if (left->ndim() != 2 || right->shape() != Shape{left->length(1), side} || side < 128 ||
      left->length(1) < 512 || is_complex(left->dtype()))
    return false;
  // A sliver of a block is summed in another order than its mirror image.
  constexpr Index thinnest = 8;
  const Blocks blocks(side, left->length(1), side, DType::float64, false, exec::settings());
  if ((side - 1) % blocks.columns + 1 < thinnest) return false;
  const auto as_view = [](const NodePtr& matrix) {
    const auto* view = matrix->as<op::View>();
    return view != nullptr ? std::pair(matrix->operands()[0], view->map)
                           : std::pair(matrix, broadcast_map(matrix->shape(), 2));
  };
  auto transposed = as_view(left);
  for (AxisMap& entry : transposed.second)
    if (entry.axis != AxisMap::fixed) entry.axis = 1 - entry.axis;
  return transposed == as_view(right);
}

}  // namespace ndc::algorithms
