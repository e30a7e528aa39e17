#include "engine/exec/small_arrays.h"

#include <algorithm>
#include <cstring>

#include "engine/backends/cpu/block_loop.h"
#include "engine/backends/cpu/kernel_set.h"
#include "engine/exec/configuration.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/faults.h"
#include "engine/graph/rewrites.h"
#include "engine/graph/scalars.h"
#include "engine/parallel/ranks/job.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/stored_array.h"

namespace ndc::exec {
namespace {

/// Up to here, a pass for each ufunc costs less than a plan that fuses them.
constexpr Index most_small_elements = 4096;

/// Reductions and products have a lower limit, at which a plan would also add all their terms in
/// one block. The result then has the same bits.
constexpr Index term_limit_divisor = 16;
Index most_small_terms() { return EagerEvaluation::limit() / term_limit_divisor; }

/// Null unless the elements lie in memory in C order.
const std::byte* dense_elements(const Node& array) {
  if (array.as<op::Reshape>()) return dense_elements(*array.operands()[0]);
  const std::byte* const elements = resident_elements(array);
  return elements != nullptr && std::ranges::is_sorted(array.as<op::Leaf>()->source->layout().order)
             ? elements
             : nullptr;
}

bool is_in_memory(const NodePtr& array) {
  return dense_elements(array->as<op::View>() ? *array->operands()[0] : *array) != nullptr;
}

/// The elements of an array that is_in_memory(), broadcast to `shape`.
ConstBox box_in_memory(const Node& array, const Shape& shape) {
  const auto* view = array.as<op::View>();
  const Node& below = view != nullptr ? *array.operands()[0] : array;
  IndexMap map = broadcast_map(array.shape(), static_cast<int>(shape.size()));
  if (view != nullptr) map = compose(view->map, map);
  ConstBox box{dense_elements(below), Strides(shape.size())};
  Index stride = itemsize(array.dtype());
  for (std::size_t axis = map.size(); axis-- > 0; stride *= below.shape()[axis]) {
    box.data += map[axis].start * stride;
    if (map[axis].axis != AxisMap::fixed) box.strides[map[axis].axis] = map[axis].step * stride;
  }
  return box;
}

/// The same in C order: where they lie, or else in the frame.
const std::byte* small_elements(const Node& array, const Shape& shape, ScratchFrame& frame) {
  const Index size = itemsize(array.dtype());
  const Index count = element_count(shape);
  const Node& below =
      array.as<op::View>() && array.operands()[0]->size() == 1 ? *array.operands()[0] : array;
  if (const std::byte* const elements = dense_elements(below)) {
    const Index own = below.size();
    if (own == count) return elements;
    if (own == 1) {
      std::byte* const copies = frame.take(count * size);
      std::memcpy(copies, elements, size);
      for (Index done = size; done < count * size; done *= 2)
        std::memcpy(copies + done, copies, std::min(done, count * size - done));
      return copies;
    }
  }
  return cpu::densely({box_in_memory(array, shape), size}, shape,
                      c_order(static_cast<int>(shape.size())), frame);
}

/// A leaf of that type, whose elements `fill` writes.
template <class Fill>
NodePtr small_result(const ArrayType& type, Fill fill) {
  if (type.ndim() == 0) {
    alignas(max_itemsize) std::array<std::byte, max_itemsize> element{};
    fill(element.data());
    return scalar_leaf(type.dtype, element.data());
  }
  std::shared_ptr<StoredArray> result = StoredArray::in_memory(type);
  fill(result->data());
  return make_leaf(std::move(result));
}

NodePtr small_map(const ArrayType& type, const op::Map& map, const std::vector<NodePtr>& operands) {
  if (has_inexact_rewrite(*map.ufunc)) {
    if (NodePtr equivalent = rewritten(Node(type, map, operands)).equivalent) return equivalent;
  }
  ScratchFrame frame;
  std::array<const std::byte*, max_operands> elements{};
  std::array<DType, max_operands> dtypes;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    elements[index] = small_elements(*operands[index], type.shape, frame);
    dtypes[index] = operands[index]->dtype();
  }
  const Kernel kernel =
      map.kernel_in(loop_with(*map.ufunc, std::span(dtypes).first(operands.size()), type.dtype));
  return small_result(type, [&](std::byte* out) {
    const Fault fault = kernel(elements.data(), out, type.size());
    if (fault != Fault::none) map.report(fault, type.dtype);
  });
}

NodePtr small_fold(const ArrayType& type, const op::Reduce& reduce, DType dtype, cpu::Fold fold,
                   const std::byte* elements) {
  const cpu::Reducer reducer = cpu::reducer_for(reduce.reduction, dtype);
  const Interval rows{0, fold.length};
  fold.rows = {&rows, 1};
  ScratchFrame frame;
  const Index plane_bytes = type.size() * reducer.plane_itemsize;
  const cpu::States states{frame.take(reducer.planes * plane_bytes), plane_bytes};
  reducer.update(reducer, fold, elements, states);
  return small_result(type, [&](std::byte* out) {
    report_fault(reducer.finish(reducer, states, out, type.size()), reduce.reduction.name(),
                 type.dtype, reduce.span);
  });
}

NodePtr small_reduction(const ArrayType& type, const op::Reduce& reduce, const Node& operand) {
  const Axes& axes = reduce.axes;
  if (operand.size() > most_small_terms() || axes.empty() ||
      axes.back() - axes.front() >= std::ssize(axes))
    return nullptr;
  cpu::Fold fold;
  for (int axis = 0; axis < operand.ndim(); ++axis)
    (axis < axes.front()  ? fold.outer
     : axis > axes.back() ? fold.inner
                          : fold.length) *= operand.shape()[axis];
  ScratchFrame frame;
  return small_fold(type, reduce, operand.dtype(), fold,
                    small_elements(operand, operand.shape(), frame));
}

NodePtr small_join(const ArrayType& type, int axis, const std::vector<NodePtr>& parts) {
  return small_result(type, [&](std::byte* out) {
    Box place{out, c_strides(type.shape, itemsize(type.dtype))};
    for (const NodePtr& part : parts) {
      copy_box(part->shape(), itemsize(type.dtype), place, box_in_memory(*part, part->shape()));
      place.data += part->shape()[axis] * place.strides[axis];
    }
  });
}

NodePtr small_value(const ArrayType& type, const Node::Operation& operation,
                    const std::vector<NodePtr>& operands) {
  if (std::holds_alternative<op::View>(operation) || !std::ranges::all_of(operands, is_in_memory))
    return nullptr;
  // A loop may keep many results, so they stay lazy once memory is short. Ranks differ in free
  // memory but must build the same graph, so they go by size alone.
  if (parallel::is_collective() ? type.size() > most_small_terms() : !fits_in_memory(type.nbytes()))
    return nullptr;
  if (const auto* map = std::get_if<op::Map>(&operation)) return small_map(type, *map, operands);
  if (const auto* reduce = std::get_if<op::Reduce>(&operation))
    return small_reduction(type, *reduce, *operands[0]);
  const auto* join = std::get_if<op::Concatenate>(&operation);
  return join != nullptr ? small_join(type, join->axis, operands) : nullptr;
}

}  // namespace

EagerEvaluation evaluate_small_arrays() {
  const Index limit = std::min(4 * settings().block_elements, most_small_elements);
  return {small_value, settings().headers_only ? 0 : limit};
}

bool write_small_array(const NodePtr& array, Sink& sink) {
  if (array->size() > EagerEvaluation::limit() || !is_in_memory(array) || parallel::is_collective())
    return false;
  ScratchFrame frame;
  sink.write(whole_region(array->shape()), small_elements(*array, array->shape(), frame));
  return true;
}

NodePtr small_product(const NodePtr& left, const NodePtr& right) {
  const auto suits = [](const NodePtr& array) {
    return (array->dtype() == DType::float64 || array->dtype() == DType::float32) &&
           (array->ndim() == 1 || array->ndim() == 2) && array->size() > 0 &&
           array->size() <= most_small_terms() && is_in_memory(array);
  };
  if (!suits(left) || !suits(right)) return nullptr;
  const Index depth = left->shape().back();
  const Index rows = left->size() / depth;
  const Index columns = right->size() / depth;
  if (right->shape().front() != depth || rows * depth * columns > most_small_terms() ||
      depth > longest_short_fold)
    return nullptr;

  ScratchFrame frame;
  const auto as_doubles = [&](const Node& array) {
    const std::byte* elements = small_elements(array, array.shape(), frame);
    if (array.dtype() == DType::float64) return reinterpret_cast<const double*>(elements);
    std::byte* const wide = frame.take(array.size() * itemsize(DType::float64));
    cast_loop(array.dtype(), DType::float64).kernel(&elements, wide, array.size());
    return reinterpret_cast<const double*>(wide);
  };
  const double* const x = as_doubles(*left);
  const double* const y = as_doubles(*right);
  std::array<double, most_small_elements / term_limit_divisor> terms;
  double* next = terms.data();
  for (Index term = 0; term < depth; ++term)
    for (Index row = 0; row < rows; ++row)
      for (Index column = 0; column < columns; ++column)
        *next++ = x[row * depth + term] * y[term * columns + column];
  ArrayType type;
  if (left->ndim() == 2) type.shape.push_back(rows);
  if (right->ndim() == 2) type.shape.push_back(columns);
  return cast(small_fold(type, {}, DType::float64, {.length = depth, .inner = rows * columns},
                         reinterpret_cast<const std::byte*>(terms.data())),
              promote(left->dtype(), right->dtype()), "matmul");
}

}  // namespace ndc::exec
