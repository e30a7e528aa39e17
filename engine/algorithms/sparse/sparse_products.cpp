#include "engine/algorithms/sparse/sparse_products.h"

#include "engine/algorithms/linalg/products.h"
#include "engine/algorithms/sparse/eigen_products.h"
#include "engine/algorithms/sparse/numbering.h"
#include "engine/algorithms/sparse/sparse_views.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/storage/groups/structure.h"
#include "engine/types/casting.h"

namespace ndc::algorithms {
namespace {

/// Any product as that of two matrices: a stack on the left becomes blocks along a diagonal.
class ProductShapes {
 public:
  ProductShapes(const Shape& left, const Shape& right) {
    require_lined_up(left, right);
    const auto stack_of = [](const Shape& shape) {
      return shape.size() > 2 ? without_last(shape, 2) : Shape();
    };
    const Shape stack = broadcast_shapes(stack_of(left), stack_of(right));
    const Shape rows = left.size() > 1 ? Shape{left[left.size() - 2]} : Shape();
    const Shape columns = right.size() > 1 ? Shape{right.back()} : Shape();
    is_stacked_ = right.size() > 2;
    left_ = is_stacked_ ? followed_by(stack, {element_count(rows), left.back()}) : left;
    right_ = is_stacked_ ? followed_by(stack, {left.back(), right.back()}) : right;
    result_ = followed_by(followed_by(stack, rows), columns);
    columns_ = element_count(columns);
    validate_sparse_shape(result_);
  }

  const Shape& result() const { return result_; }

  SparseArray left_matrix(const SparseArray& left) const {
    const SparseArray all = broadcast_to(left, left_);
    const int last = all.ndim() - 1;
    Axes inner = c_order(is_stacked_ ? last - 1 : 0);
    inner.push_back(last);
    return {{element_count(without_last(left_)), element_count(permuted(left_, inner))},
            {all.flat_positions(c_order(last)), all.flat_positions(inner)},
            all.values,
            all.is_ordered};
  }

  template <class Array>
  Array right_matrix(const Array& right) const {
    const Index depth = right_.size() > 1 ? element_count(without_last(right_)) : right_[0];
    return reshape(broadcast_to(right, right_), {depth, columns_});
  }

 private:
  bool is_stacked_;
  Shape left_;
  Shape right_;
  Shape result_;
  Index columns_;
};

SparseArray renumbered(const SparseArray& matrix, const Numbering& rows, const Numbering& columns) {
  return {{rows.count(), columns.count()},
          {rows.numbers_of(matrix.positions[0]), columns.numbers_of(matrix.positions[1])},
          matrix.values,
          matrix.is_ordered};
}

}  // namespace

NodePtr matmul(const SparseArray& left, const NodePtr& right) {
  const ProductShapes shapes(left.shape, right->shape());
  if (left.count() == 0)
    return zeros({promote(left.values->dtype(), right->dtype()), shapes.result()});
  const SparseArray matrix = shapes.left_matrix(left);
  const Numbering rows(matrix.positions[0], matrix.shape[0]);
  const Numbering inner(matrix.positions[1], matrix.shape[1]);
  const SparseArray small = renumbered(matrix, rows, inner);
  const auto product = [&](const NodePtr& values, const NodePtr& dense) {
    return real_product(small.with_values(values), dense);
  };
  return reshape(
      rows.spread(in_any_dtype("matmul", product, small.values,
                               inner.narrowed(shapes.right_matrix(right)), left.count())),
      shapes.result());
}

NodePtr matmul(const NodePtr& left, const SparseArray& right) {
  require_lined_up(left->shape(), right.shape);
  Axes order = c_order(right.ndim());
  if (right.ndim() > 1) std::swap(order.back(), order[order.size() - 2]);
  const NodePtr flipped =
      matmul(transpose(right, order), left->ndim() > 1 ? swap_axes(left, -1, -2) : left);
  return left->ndim() > 1 && right.ndim() > 1 ? swap_axes(flipped, -1, -2) : flipped;
}

SparseArray matmul(const SparseArray& left, const SparseArray& right) {
  const ProductShapes shapes(left.shape, right.shape);
  const SparseArray first = shapes.left_matrix(left);
  const SparseArray second = shapes.right_matrix(right);
  const Numbering rows(first.positions[0], first.shape[0]);
  const Numbering inner(graph::concatenate({first.positions[1], second.positions[0]}, 0),
                        first.shape[1]);
  const Numbering columns(second.positions[1], second.shape[1]);
  const SparseArray small_first = renumbered(first, rows, inner);
  const SparseArray small_second = renumbered(second, inner, columns);

  // Every product of parts has the same positions.
  Positions positions;
  const auto product = [&](const NodePtr& of_first, const NodePtr& of_second) {
    const SparseArray part =
        real_product(small_first.with_values(of_first), small_second.with_values(of_second));
    positions = part.positions;
    return part.values;
  };
  const NodePtr values = in_any_dtype("matmul", product, first.values, second.values, left.count());
  const SparseArray result{{first.shape[0], second.shape[1]},
                           {rows.positions_of(positions[0]), columns.positions_of(positions[1])},
                           values};
  return reshape(entries_where(result, values),
                 shapes.result().empty() ? Shape{1} : shapes.result());
}

}  // namespace ndc::algorithms
