#include "engine/graph/reductions.h"

#include <algorithm>
#include <utility>

#include "engine/core/error.h"
#include "engine/cpu/kernel_set.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/views.h"
#include "engine/ufunc/casting.h"
#include "engine/ufunc/resolve.h"

namespace ndc {
namespace {

/// The axes of one call, and the shapes that follow from them.
class Reduction {
 public:
  Reduction(const NodePtr& array, const ReduceOptions& options) : kept_(array->shape()) {
    // NumPy lets axis 0 or -1 stand for the whole of a scalar.
    const bool whole = !options.axes || (array->ndim() == 0 &&
                                         (*options.axes == Shape{0} || *options.axes == Shape{-1}));
    axes_ = whole ? c_order(array->ndim()) : normalize_axes(*options.axes, array->ndim());
    std::sort(axes_.begin(), axes_.end());
    for (int axis = 0; axis < array->ndim(); ++axis) {
      const bool reduced = contains(axes_, axis);
      if (reduced) count_ *= std::exchange(kept_[axis], 1);
      if (!reduced || options.keepdims) result_.push_back(kept_[axis]);
    }
  }

  /// Elements behind each output.
  double count() const { return static_cast<double>(count_); }

  /// `empty` is the result where there are no elements; without it that is an error.
  NodePtr with(std::string_view name, const Reducer& reducer, const NodePtr& input,
               const std::optional<Number>& empty, bool needs_positions = false) const {
    if (count_ > 0) {
      return reshape(make_node({reducer.result, kept_},
                               op::Reduce{name, reducer, axes_, needs_positions}, {input}),
                     result_);
    }
    if (empty) return broadcast_to(constant(*empty, reducer.result), result_);
    throw Error("{} of no elements: the array has shape {}", name, input->shape());
  }

  NodePtr with_ufunc(std::string_view name, const NodePtr& input,
                     const std::optional<Number>& empty) const {
    const DType dtype = computed_as(input->dtype());
    const std::array<OperandType, 2> operands{{{dtype}, {dtype}}};
    const Kernel combine = resolve_loop(ufunc_named(name), operands).kernel;
    return cast(with(name, kernels().from_kernel(dtype, combine), cast(input, dtype), empty),
                input->dtype());
  }

  NodePtr wide_sum(const NodePtr& input) const {
    const DType dtype = computed_as(input->dtype());
    return with("sum", kernels().sum(dtype), cast(input, dtype), Number(false));
  }

  NodePtr squared_deviations(const NodePtr& input) const {
    if (is_complex(input->dtype())) {
      return apply_ufunc("add", {squared_deviations(apply_ufunc("real", {input})),
                                 squared_deviations(apply_ufunc("imag", {input}))});
    }
    const DType dtype = promote(input->dtype(), DType::float32);
    return with("squared_deviations", kernels().squared_deviations(dtype), cast(input, dtype),
                Number(false));
  }

 private:
  Axes axes_;
  Shape kept_;
  Shape result_;
  Index count_ = 1;
};

/// Sums and products of small integers widen.
DType accumulated_dtype(DType dtype) {
  if (is_inexact(dtype)) return dtype;
  return kind_of(dtype) == NumberKind::unsigned_integer ? DType::uint64 : DType::int64;
}

DType average_dtype(const NodePtr& array, const ReduceOptions& options) {
  return options.dtype.value_or(is_inexact(array->dtype()) ? array->dtype() : DType::float64);
}

NodePtr wide_variance(std::string_view name, const NodePtr& array, const ReduceOptions& options) {
  if (options.dtype && !is_inexact(*options.dtype)) {
    throw Error("{} needs a float dtype, not {}", name, *options.dtype);
  }
  const Reduction reduction(array, options);
  const double degrees_of_freedom = std::max(reduction.count() - options.ddof, 0.0);
  NodePtr squares = reduction.squared_deviations(array);
  return apply_ufunc("divide", {squares, Number(degrees_of_freedom)});
}

DType spread_dtype(const NodePtr& array, const ReduceOptions& options) {
  return options.dtype.value_or(real_part_of(average_dtype(array, options)));
}

NodePtr extreme_position(std::string_view name, Reducer (*reducer)(DType), const NodePtr& array,
                         const ReduceOptions& options) {
  const DType dtype = computed_as(array->dtype());
  return Reduction(array, options).with(name, reducer(dtype), cast(array, dtype), {}, true);
}

}  // namespace

NodePtr reduce_sum(const NodePtr& array, const ReduceOptions& options) {
  const NodePtr input = cast(array, options.dtype.value_or(array->dtype()));
  return cast(Reduction(array, options).wide_sum(input),
              options.dtype.value_or(accumulated_dtype(array->dtype())));
}

NodePtr reduce_prod(const NodePtr& array, const ReduceOptions& options) {
  const Reduction reduction(array, options);
  const DType dtype = options.dtype.value_or(accumulated_dtype(array->dtype()));
  const NodePtr input = cast(array, dtype);
  if (!is_inexact(dtype)) return reduction.with_ufunc("multiply", input, Number(true));
  const DType wide = promote(dtype, DType::float64);
  return cast(reduction.with("prod", kernels().product(wide), cast(input, wide), Number(true)),
              dtype);
}

NodePtr reduce_min(const NodePtr& array, const ReduceOptions& options) {
  return Reduction(array, options).with_ufunc("minimum", array, {});
}

NodePtr reduce_max(const NodePtr& array, const ReduceOptions& options) {
  return Reduction(array, options).with_ufunc("maximum", array, {});
}

NodePtr reduce_all(const NodePtr& array, const ReduceOptions& options) {
  return Reduction(array, options)
      .with_ufunc("logical_and", cast(array, DType::boolean), Number(true));
}

NodePtr reduce_any(const NodePtr& array, const ReduceOptions& options) {
  return Reduction(array, options)
      .with_ufunc("logical_or", cast(array, DType::boolean), Number(false));
}

NodePtr reduce_mean(const NodePtr& array, const ReduceOptions& options) {
  const Reduction reduction(array, options);
  const DType dtype = average_dtype(array, options);
  // Integers of up to 16 bits add up exactly in 64, and faster than as floats.
  const bool as_integers = !options.dtype && itemsize(array->dtype()) <= 2;
  NodePtr total = reduction.wide_sum(as_integers ? array : cast(array, dtype));
  if (!is_inexact(dtype)) total = cast(total, dtype);
  return cast(apply_ufunc("divide", {total, Number(reduction.count())}), dtype);
}

NodePtr reduce_var(const NodePtr& array, const ReduceOptions& options) {
  return cast(wide_variance("var", array, options), spread_dtype(array, options));
}

NodePtr reduce_std(const NodePtr& array, const ReduceOptions& options) {
  return cast(apply_ufunc("sqrt", {wide_variance("std", array, options)}),
              spread_dtype(array, options));
}

NodePtr reduce_argmin(const NodePtr& array, const ReduceOptions& options) {
  return extreme_position("argmin", kernels().argmin, array, options);
}

NodePtr reduce_argmax(const NodePtr& array, const ReduceOptions& options) {
  return extreme_position("argmax", kernels().argmax, array, options);
}

NodePtr matmul(const NodePtr& left, const NodePtr& right) {
  const Index summed = right->ndim() == 1 ? -1 : -2;
  if (left->ndim() == 0 || right->ndim() == 0 ||
      left->shape().back() != right->shape()[right->ndim() + summed]) {
    throw Error("shapes {} and {} do not line up for @", left->shape(), right->shape());
  }
  const DType dtype = promote(left->dtype(), right->dtype());
  NodePtr rows = cast(left, computed_as(dtype));
  NodePtr columns = right;
  if (right->ndim() > 1) {
    rows = expand_dims(rows, -1);
    if (left->ndim() > 1) columns = expand_dims(columns, -3);
  }
  return cast(reduce_sum(apply_ufunc("multiply", {rows, columns}), {.axes = Shape{summed}}), dtype);
}

}  // namespace ndc
