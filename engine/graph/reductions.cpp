#include "engine/graph/reductions.h"

#include <algorithm>
#include <limits>

#include "engine/base/error.h"
#include "engine/graph/conversion.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"

namespace ndc::graph {
namespace {

Shape shape_after(const Shape& shape, const Axes& reduced, bool keeps_axes) {
  Shape result;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const bool is_reduced = contains(reduced, axis);
    if (!is_reduced || keeps_axes) result.push_back(is_reduced ? 1 : shape[axis]);
  }
  return result;
}

/// The axes of one call, and the shapes that follow from them.
class ReductionCall {
 public:
  ReductionCall(const NodePtr& array, const ReduceOptions& options)
      : axes_(reduced_axes(array->ndim(), options)),
        result_(shape_after(array->shape(), axes_, options.keepdims)),
        where_(options.where ? broadcast_to(options.where, array->shape()) : nullptr) {
    for (const int axis : axes_) count_ *= array->shape()[axis];
  }

  /// The chosen elements behind each output, as a float64.
  Term count() const {
    return where_ ? Term(cast(wide_sum(where_), DType::float64))
                  : Term(static_cast<double>(count_));
  }

  /// `input`, with `neutral` for each element that is not chosen.
  NodePtr chosen(const NodePtr& input, const Term& neutral) const {
    return where_ ? where(where_, input, neutral) : input;
  }

  /// The same as `dtype`. What is not chosen is not cast, and so cannot wrap.
  NodePtr chosen_as(DType dtype, const NodePtr& input, const Term& neutral) const {
    return chosen(input->dtype() == dtype
                      ? input
                      : cast(chosen(input, constant(false, input->dtype())), dtype),
                  neutral);
  }

  /// `empty` is the result where there are no elements; without it that is an error.
  NodePtr with(const Reduction& reduction, const NodePtr& input, const NodePtr& empty) const {
    const DType dtype = reduction.result_dtype(input->dtype());
    if (count_ > 0) {
      Node::Operation reduce = op::Reduce{reduction, axes_};
      std::vector operands{input};
      if (NodePtr value = EagerEvaluation::value_of({dtype, result_}, reduce, operands))
        return value;
      return reshape(make_node({dtype, shape_after(input->shape(), axes_, true)}, std::move(reduce),
                               std::move(operands)),
                     result_);
    }
    if (empty) return broadcast_to(cast(empty, dtype), result_);
    throw Error("{} of no elements: the array has shape {}", reduction.name(), input->shape());
  }

  NodePtr wide_sum(const NodePtr& input) const {
    const DType dtype = computed_as(input->dtype());
    if (is_timedelta(dtype)) {
      const NodePtr is_missing = each("isnat", input);
      return where(equal(wide_sum(is_missing), 0),
                   times_from(wide_sum(where(is_missing, 0, steps_in(input))), dtype),
                   missing_value(dtype));
    }
    if (!is_number(dtype)) throw_undefined_for(dtype);
    return with({Reduction::Kind::sum}, cast(input, dtype), constant(false, dtype));
  }

  NodePtr wide_product(const NodePtr& input) const {
    const NodePtr wide = in_double_precision(input);
    return with({Reduction::Kind::product}, wide, constant(true, wide->dtype()));
  }

  NodePtr squared_deviations(const NodePtr& input) const {
    if (is_complex(input->dtype()))
      return squared_deviations(each("real", input)) + squared_deviations(each("imag", input));
    const DType dtype = promote(input->dtype(), DType::float32);
    return with({Reduction::Kind::squared_deviations}, cast(input, dtype), constant(false, dtype));
  }

 private:
  Axes axes_;
  Shape result_;
  Index count_ = 1;
  NodePtr where_;
};

NodePtr identity_of(const Ufunc& ufunc, DType dtype) {
  switch (ufunc.info.identity) {
    case Identity::zero: return constant(false, dtype);
    case Identity::one: return constant(true, dtype);
    case Identity::all_bits: return ~constant(false, dtype);
    case Identity::minus_infinity: return constant(-std::numeric_limits<double>::infinity(), dtype);
    default: return nullptr;
  }
}

DType average_dtype(const NodePtr& array, const ReduceOptions& options) {
  return options.dtype.value_or(is_timedelta(array->dtype()) ? array->dtype()
                                                             : inexact_dtype(array->dtype()));
}

NodePtr wide_variance(std::string_view name, const NodePtr& array, const ReduceOptions& options) {
  if (options.dtype && !is_inexact(*options.dtype))
    throw Error("{} needs a float dtype, not {}", name, *options.dtype);
  const ReductionCall reduction(array, options);
  NodePtr squares;
  if (options.where || options.centre) {
    const NodePtr wide = in_double_precision(array);
    const NodePtr centre =
        options.centre
            ? options.centre
            : reduce_mean(wide, {.axes = options.axes, .keepdims = true, .where = options.where});
    squares = reduction.wide_sum(
        reduction.chosen(squared_magnitude(wide - broadcast_to(centre, array->shape())), 0));
  } else {
    squares = reduction.squared_deviations(array);
  }
  const NodePtr freedom = each("maximum", reduction.count() - options.ddof, 0);
  return options.is_nan_without_dof && options.ddof > 0
             ? where(less(0, freedom), squares / freedom, std::numeric_limits<double>::quiet_NaN())
             : squares / freedom;
}

DType spread_dtype(const NodePtr& array, const ReduceOptions& options) {
  return options.dtype.value_or(real_part_of(average_dtype(array, options)));
}

NodePtr extreme_position(Reduction::Kind kind, const NodePtr& array, const ReduceOptions& options) {
  const DType dtype = computed_as(array->dtype());
  if (is_text(dtype) && array->size() > 0) {
    const auto extreme = kind == Reduction::Kind::argmin ? reduce_min : reduce_max;
    return reduce_argmax(equal(array, extreme(array, {.axes = options.axes, .keepdims = true})),
                         options);
  }
  // NaT must win, and it is the lowest step and the highest key.
  if (is_time(dtype))
    return extreme_position(
        kind, kind == Reduction::Kind::argmin ? steps_in(array) : each("sort_key", array), options);
  return ReductionCall(array, options).with({kind}, cast(array, dtype), nullptr);
}

}  // namespace

Axes reduced_axes(int ndim, const ReduceOptions& options) {
  // NumPy lets axis 0 or -1 stand for the whole of a scalar.
  const bool whole =
      !options.axes || (ndim == 0 && (*options.axes == Shape{0} || *options.axes == Shape{-1}));
  Axes axes = whole ? c_order(ndim) : normalize_axes(*options.axes, ndim);
  std::sort(axes.begin(), axes.end());
  return axes;
}

Shape reduced_shape(const Shape& shape, const ReduceOptions& options) {
  return shape_after(shape, reduced_axes(static_cast<int>(shape.size()), options),
                     options.keepdims);
}

DType accumulated_dtype(DType dtype) {
  if (!is_integral(dtype)) return dtype;
  return kind_of(dtype) == DTypeKind::unsigned_integer ? DType::uint64 : DType::int64;
}

const Loop& folding_loop(const Ufunc& ufunc, DType dtype, std::optional<DType> requested) {
  const std::array<OperandType, 2> operands{
      {{requested.value_or(dtype)}, {requested.value_or(dtype)}}};
  const Loop& loop = resolve_loop(ufunc, operands, requested, Casting::unsafe);
  // Joining strings depends on their order, which a fold does not keep.
  if (is_text(loop.output) && ufunc.info.identity != Identity::none) throw_undefined_for(dtype);
  if (loop.inputs[0] == loop.output && loop.inputs[1] == loop.output) return loop;
  throw Error("{} of {} gives {}, which it cannot take in again", ufunc.info.name, dtype,
              loop.output);
}

NodePtr reduce_regrouped(const Ufunc& ufunc, const NodePtr& array, const ReduceOptions& options) {
  const Loop& loop = folding_loop(ufunc, array->dtype(), options.dtype);
  // A fold does not report overflow, so durations are added by a sum, which does.
  if (!is_number(loop.output) && ufunc.info.identity != Identity::none)
    return reduce_sum(array, options);
  const NodePtr identity = identity_of(ufunc, loop.output);
  const NodePtr start = options.initial ? as_array(*options.initial, loop.output) : identity;
  if (options.where && !start)
    throw Error("{} has no identity, so where= needs initial= too", ufunc.info.name);

  // Those without an identity are the extremes, which may meet the initial value any number of
  // times.
  const ReductionCall reduction(array, options);
  const NodePtr input = reduction.chosen_as(loop.output, array, identity ? identity : start);
  const DType dtype = computed_as(loop.output);
  const NodePtr result = cast(reduction.with({Reduction::Kind::fold, &ufunc}, cast(input, dtype),
                                             identity ? identity : start),
                              loop.output);
  // A lone element has not been through the ufunc yet, and hypot(0, -3) is 3.
  return options.initial || (start && dtype != DType::boolean) ? apply_ufunc(ufunc, {start, result})
                                                               : result;
}

NodePtr reduce_sum(const NodePtr& array, const ReduceOptions& options) {
  const ReductionCall reduction(array, options);
  const DType dtype = options.dtype.value_or(accumulated_dtype(array->dtype()));
  NodePtr total = reduction.wide_sum(
      reduction.chosen_as(options.dtype.value_or(array->dtype()), array, Number(false)));
  if (options.initial) total = total + as_array(*options.initial, dtype);
  return cast(total, dtype, "sum");
}

NodePtr reduce_prod(const NodePtr& array, const ReduceOptions& options) {
  const ReductionCall reduction(array, options);
  const DType dtype = options.dtype.value_or(accumulated_dtype(array->dtype()));
  const NodePtr input = reduction.chosen_as(dtype, array, Number(true));
  NodePtr product = reduction.wide_product(input);
  if (is_integral(dtype)) {
    const ReduceOptions exactly{
        .axes = options.axes, .keepdims = options.keepdims, .dtype = accumulated_dtype(dtype)};
    product = overflow_checked("prod", reduce_regrouped(ufunc_named("multiply"), input, exactly),
                               product);
  }
  return cast(options.initial ? product * as_array(*options.initial, dtype) : product, dtype,
              "prod");
}

NodePtr reduce_min(const NodePtr& array, const ReduceOptions& options) {
  return reduce_regrouped(ufunc_named("minimum"), array, options);
}

NodePtr reduce_max(const NodePtr& array, const ReduceOptions& options) {
  return reduce_regrouped(ufunc_named("maximum"), array, options);
}

NodePtr reduce_all(const NodePtr& array, const ReduceOptions& options) {
  return reduce_regrouped(ufunc_named("logical_and"), array, options);
}

NodePtr reduce_any(const NodePtr& array, const ReduceOptions& options) {
  return reduce_regrouped(ufunc_named("logical_or"), array, options);
}

NodePtr reduce_mean(const NodePtr& array, const ReduceOptions& options) {
  const ReductionCall reduction(array, options);
  const DType dtype = average_dtype(array, options);
  // Integers of up to 16 bits add up exactly in 64, and faster than as floats.
  const bool as_integers =
      !options.dtype && is_integral(array->dtype()) && itemsize(array->dtype()) <= 2;
  NodePtr total = reduction.wide_sum(
      reduction.chosen_as(as_integers ? array->dtype() : dtype, array, Number(false)));
  if (is_integral(dtype)) total = cast(total, dtype);
  // Dividing by a float would round a long duration.
  if (is_timedelta(dtype)) return total / as_array(reduction.count().operand, DType::int64);
  return cast(total / reduction.count(), dtype);
}

NodePtr reduce_var(const NodePtr& array, const ReduceOptions& options) {
  return cast(wide_variance("var", array, options), spread_dtype(array, options));
}

NodePtr reduce_std(const NodePtr& array, const ReduceOptions& options) {
  return cast(each("sqrt", wide_variance("std", array, options)), spread_dtype(array, options));
}

NodePtr reduce_argmin(const NodePtr& array, const ReduceOptions& options) {
  return extreme_position(Reduction::Kind::argmin, array, options);
}

NodePtr reduce_argmax(const NodePtr& array, const ReduceOptions& options) {
  return extreme_position(Reduction::Kind::argmax, array, options);
}

}  // namespace ndc::graph
