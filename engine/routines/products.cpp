#include "engine/routines/products.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/core/interrupt.h"
#include "engine/core/stored_array.h"
#include "engine/core/workers.h"
#include "engine/cpu/kernel_set.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/graph/placement.h"
#include "engine/graph/reductions.h"
#include "engine/graph/views.h"
#include "engine/plan/tiling.h"
#include "engine/routines/reading.h"

namespace ndc {
namespace {

/// The blocks follow from the shapes alone, and so do the bits of the result.
struct Blocks {
  Index rows;
  Index depth;
  Index columns;
  Index terms_at_once;  ///< Of the depth.

  Blocks(Index all_rows, Index all_depth, Index all_columns) {
    const Index area = std::max<Index>(settings().tile_bytes / 2, 1);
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
    rows = std::min(all_rows, side);
    depth = std::min(all_depth, 2 * side);
    columns = std::min(all_columns, side);
    // A thin product has room for a longer block.
    rows = std::min(all_rows, std::max(rows, area / 4 / std::max(depth, columns)));
    columns = std::min(all_columns, std::max(columns, area / 4 / std::max(depth, rows)));
    depth = std::min(all_depth, std::max(depth, area / 4 / std::max(rows, columns)));
    terms_at_once = depth;
  }
};

/// A task multiplies one pair of blocks. The products for a block of the result are added in order.
class BlockProduct {
 public:
  BlockProduct(const Source& left, const Source& right, StoredArray& result)
      : left_(left),
        right_(right),
        result_(result),
        dtype_(result.type().dtype),
        shape_(result.type().shape),
        depth_(left.type().shape.back()),
        blocks_(shape_[shape_.size() - 2], depth_, shape_.back()),
        steps_(ceil_div(depth_, blocks_.depth)),
        tile_(followed_by(Shape(shape_.size() - 2, 1), {blocks_.rows, blocks_.columns})),
        grid_(shape_, {tile_, tile_}, c_order(result.type().ndim())) {}

  void run() const {
    const Index area = element_count(tile_);
    const Index operand_bytes =
        (blocks_.rows + blocks_.columns) * blocks_.terms_at_once * itemsize(dtype_);
    const Crew crew =
        Crew::within_budget(grid_.tile_count() * steps_, 2 * area * itemsize(wide_dtype()),
                            operand_bytes + 2 * area * itemsize(dtype_) +
                                std::max(tile_reading_bytes(left_), tile_reading_bytes(right_)),
                            left_.cost().cached + right_.cost().cached);
    require_memory(crew.working_bytes);
    std::vector<Buffer> products(crew.slots());
    for (Buffer& product : products) product = Buffer(area * itemsize(dtype_));
    const Buffer total(steps_ > 1 ? area * itemsize(wide_dtype()) : 0);
    run_tasks_in_order(
        crew, grid_.tile_count() * steps_,
        [&](Index task, int slot) { multiply(task, products[slot].data()); },
        [&](Index task, int slot) {
          if (steps_ > 1) add(task, products[slot].data(), total.data());
        });
  }

 private:
  DType wide_dtype() const { return dtype_ == DType::float32 ? DType::float64 : dtype_; }
  Region region_of(Index task) const { return grid_.tile(task / steps_).value(); }

  void multiply(Index task, std::byte* product) const {
    throw_if_interrupted();
    const Region region = region_of(task);
    const Index first = task % steps_ * blocks_.depth;
    const Index end = std::min(first + blocks_.depth, depth_);
    std::memset(product, 0, element_count(shape_of(region)) * itemsize(dtype_));
    for (Index term = first; term < end; term += blocks_.terms_at_once)
      add_terms(region, {term, std::min(blocks_.terms_at_once, end - term)}, product);
    if (steps_ == 1) result_.write(region, product);
  }

  void add_terms(const Region& region, const Interval& terms, std::byte* product) const {
    ScratchFrame frame;
    const auto block_of = [&](const Source& source, std::size_t summed_axis) {
      Region part = region;
      part[summed_axis] = terms;
      return view_in_c_order(source, part,
                             frame.take(element_count(shape_of(part)) * itemsize(dtype_)));
    };
    const std::size_t last = region.size() - 1;
    kernels().add_product(dtype_, block_of(left_, last), block_of(right_, last - 1), product,
                          region[last - 1].count, terms.count, region[last].count);
  }

  void add(Index task, std::byte* product, std::byte* total) const {
    const Region region = region_of(task);
    const Index count = element_count(shape_of(region));
    const bool is_first = task % steps_ == 0;
    ScratchFrame frame;
    std::byte* wide = is_first ? total : frame.take(count * itemsize(wide_dtype()));
    kernels().cast(dtype_, wide_dtype())(&product, wide, count);
    const std::array<const std::byte*, 2> operands{total, wide};
    if (!is_first)
      folding_loop(ufunc_named("add"), wide_dtype(), {}).kernel(operands.data(), total, count);
    if (task % steps_ < steps_ - 1) return;
    kernels().cast(wide_dtype(), dtype_)(operands.data(), product, count);
    result_.write(region, product);
  }

  const Source& left_;
  const Source& right_;
  StoredArray& result_;
  DType dtype_;
  const Shape& shape_;
  Index depth_;
  Blocks blocks_;
  Index steps_;
  Shape tile_;
  TileGrid grid_;
};

NodePtr block_product(const NodePtr& left, const NodePtr& right) {
  const Index rows = left->length(-2);
  const Index depth = left->length(-1);
  const Index columns = right->length(-1);
  const Shape batch =
      broadcast_shapes(without_last(left->shape(), 2), without_last(right->shape(), 2));
  const Blocks blocks(rows, depth, columns);
  const auto prepared = [&](const NodePtr& matrix, bool is_reread) {
    const Shape shape = followed_by(batch, {matrix->length(-2), matrix->length(-1)});
    return broadcast_to(is_reread || element_count(shape) > matrix->size() ? kept(matrix) : matrix,
                        shape);
  };
  return call_routine(
      {"matmul",
       {{left->dtype(), followed_by(batch, {rows, columns})}},
       [](auto operands, auto results) {
         BlockProduct(*operands[0], *operands[1], *results[0]).run();
       },
       columns == blocks.columns},
      {prepared(left, columns > blocks.columns), prepared(right, rows > blocks.rows)})[0];
}

/// Whether a vector and this matrix are best multiplied in blocks. Short runs are not.
bool suits_blocks_with_a_vector(const NodePtr& matrix) {
  constexpr Index shortest_run = 32;
  return matrix->ndim() == 2 && matrix->size() > settings().tile_bytes &&
         std::min(matrix->length(0), matrix->length(1)) > 1 &&
         matrix->length(stride_order(*matrix).back()) >= shortest_run;
}

NodePtr matrix_product(const NodePtr& left, const NodePtr& right) {
  const Index rows = left->length(-2);
  const Index depth = left->length(-1);
  const Index columns = right->length(-1);
  const DType dtype = promote(left->dtype(), right->dtype());
  if (left->ndim() > 2 && right->ndim() == 2 && left->size() > 0 &&
      (columns > 1 || stride_order(*left) == c_order(left->ndim()))) {
    return reshape(matrix_product(reshape(left, {left->size() / depth, depth}), right),
                   followed_by(without_last(left->shape()), {columns}));
  }
  constexpr Index smallest_for_blocks = 512;
  if (rows > 1 && columns > 1 && Int128{rows} * depth * columns >= smallest_for_blocks)
    return in_any_dtype("matmul", block_product, left, right, depth);
  const NodePtr& matrix = rows == 1 ? right : left;
  if (kind_of(dtype) == NumberKind::real && left->ndim() == right->ndim() &&
      suits_blocks_with_a_vector(matrix)) {
    if (stride_order(*matrix).back() == 0)
      return reshape(matrix_product(transpose(right), transpose(left)), {rows, columns});
    return in_any_dtype("matmul", block_product, left, right, depth);
  }
  // Blocks gain nothing here, and a sum of products fuses.
  const DType working = accumulated_dtype(computed_as(dtype));
  return cast(
      reduce_sum(cast(expand_dims(left, -1), working) * cast(expand_dims(right, -3), working),
                 along(-2)),
      dtype, "matmul");
}

void correlate_region(const Source& x, const Source& weights, const Interval& wanted,
                      std::byte* out) {
  const DType dtype = x.type().dtype;
  const Index taps = weights.type().size();
  // About a hundredth of a second, so that it can be cancelled.
  const Index most =
      wanted.step == 1 ? std::min(wanted.count, round_up(ceil_div(Index{1} << 26, taps), 64)) : 1;
  ScratchFrame frame;
  std::byte* values = frame.take((most + taps - 1) * itemsize(dtype));
  for (Index done = 0; done < wanted.count; done += most) {
    throw_if_interrupted();
    const Index at_once = std::min(most, wanted.count - done);
    read_in_tiles(x, {{wanted.start + done * wanted.step, at_once + taps - 1}}, values);
    kernels().correlate(dtype, values, weights.resident(), out + done * itemsize(dtype), at_once,
                        taps);
  }
}

NodePtr real_sliding_products(const NodePtr& x, const NodePtr& weights) {
  const ArrayType type{x->dtype() == DType::float32 ? DType::float64 : x->dtype(),
                       {x->size() - weights->size() + 1}};
  const auto open = [type](const std::vector<SourcePtr>& sources) {
    const ReadCost cost{itemsize(type.dtype),
                        tile_reading_bytes(*sources[0]) + sources[1]->type().nbytes(),
                        sources[0]->cost().cached};
    return function_source(
        type, sources[0]->layout(), cost,
        formatted("correlate({}, {})", sources[0]->describe(), sources[1]->describe()),
        [sources](const Region& region, std::byte* out) {
          correlate_region(*sources[0], *sources[1], region[0], out);
        });
  };
  return make_node(type, op::Derive{open},
                   {cast(x, type.dtype),
                    kept(cast(weights, type.dtype), {"the shorter operand of a convolution"})});
}

}  // namespace

NodePtr in_any_dtype(std::string_view name, const RealProduct& product, const NodePtr& left,
                     const NodePtr& right, Index terms) {
  const DType dtype = promote(left->dtype(), right->dtype());
  const auto as = [&](DType working, const NodePtr& x, const NodePtr& y) {
    return product(cast(x, working), cast(y, working));
  };
  if (is_complex(dtype)) {
    const auto part = [&](std::string_view of_left, std::string_view of_right) {
      return as(real_part_of(dtype), each(of_left, left), each(of_right, right));
    };
    return cast(complex_from(part("real", "real") - part("imag", "imag"),
                             part("real", "imag") + part("imag", "real")),
                dtype);
  }
  if (is_inexact(dtype)) return cast(as(computed_as(dtype), left, right), dtype);

  // Floats are faster, and exact while no sum can pass 2**53.
  const NodePtr estimate = as(DType::float64, left, right);
  if (itemsize(dtype) <= 2 && terms < Index{1} << 21)
    return cast(cast(estimate, DType::int64), dtype, name);
  NodePtr exact;
  {
    const CurrentSpan wraps_on_purpose({});
    exact = cast(as(DType::uint64, left, right), accumulated_dtype(dtype));
  }
  return itemsize(dtype) == 8 ? watched_for_wrapping(name, exact, estimate)
                              : cast(exact, dtype, name);
}

void require_lined_up(const Shape& left, const Shape& right) {
  if (!left.empty() && !right.empty() &&
      left.back() == right[right.size() - (right.size() == 1 ? 1 : 2)])
    return;
  throw Error("shapes {} and {} do not line up for a matrix product", left, right);
}

NodePtr matmul(const NodePtr& left, const NodePtr& right) {
  require_lined_up(left->shape(), right->shape());
  NodePtr product =
      matrix_product(with_ndim(left, 2), right->ndim() == 1 ? expand_dims(right, 1) : right);
  if (left->ndim() == 1) product = subscript_axis(product, -2, 0);
  return right->ndim() == 1 ? subscript_axis(product, -1, 0) : product;
}

NodePtr sliding_products(const NodePtr& x, const NodePtr& weights) {
  return in_any_dtype("convolve", real_sliding_products, x, weights, weights->size());
}

}  // namespace ndc
