#include "engine/algorithms/linalg/products.h"

#include <algorithm>

#include "engine/algorithms/linalg/block_product.h"
#include "engine/base/error.h"
#include "engine/exec/configuration.h"
#include "engine/exec/small_arrays.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/graph/placement.h"
#include "engine/graph/reductions.h"
#include "engine/graph/views.h"

namespace ndc::algorithms {
namespace {

/// Whether a vector and this matrix are best multiplied in blocks. Short runs are not.
bool suits_blocks_with_a_vector(const NodePtr& matrix) {
  constexpr Index shortest_run = 32;
  return matrix->ndim() == 2 && matrix->size() > exec::settings().tile_bytes &&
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
  const auto in_blocks = [&](auto product) {
    return in_any_dtype(
        "matmul", [&](const NodePtr& x, const NodePtr& y) { return product(x, y, dtype); }, left,
        right, depth);
  };
  if (suits_symmetric_product(left, right)) return in_blocks(symmetric_product);
  constexpr Index smallest_for_blocks = 512;
  if (rows > 1 && columns > 1 && Int128{rows} * depth * columns >= smallest_for_blocks)
    return in_blocks(block_product);
  const NodePtr& matrix = rows == 1 ? right : left;
  if (kind_of(dtype) == DTypeKind::real && left->ndim() == right->ndim() &&
      suits_blocks_with_a_vector(matrix)) {
    if (stride_order(*matrix).back() == 0)
      return reshape(matrix_product(transpose(right), transpose(left)), {rows, columns});
    return in_blocks(block_product);
  }
  // Blocks gain little here, and a sum of products fuses, and shares its pass with others.
  const DType working = accumulated_dtype(computed_as(dtype));
  return cast(
      reduce_sum(cast(expand_dims(left, -1), working) * cast(expand_dims(right, -3), working),
                 along(-2)),
      dtype, "matmul");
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
  if (info_of(dtype).digits <= 16 && terms < Index{1} << 21)
    return cast(cast(estimate, DType::int64), dtype, name);
  NodePtr exact;
  {
    const CurrentSpan wraps_on_purpose({});
    exact = cast(as(DType::uint64, left, right), accumulated_dtype(dtype));
  }
  return dtype == widest_of_kind(dtype) ? overflow_checked(name, exact, estimate)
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
  if (NodePtr product = exec::small_product(left, right)) return product;
  NodePtr product =
      matrix_product(with_ndim(left, 2), right->ndim() == 1 ? expand_dims(right, 1) : right);
  if (left->ndim() == 1) product = subscript_axis(product, -2, 0);
  return right->ndim() == 1 ? subscript_axis(product, -1, 0) : product;
}

}  // namespace ndc::algorithms
