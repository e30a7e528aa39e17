#include "engine/library/support.h"

#include <algorithm>
#include <cstring>

#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/scan/scan.h"
#include "engine/algorithms/signal/fir_filter.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/placement.h"
#include "engine/graph/views.h"
#include "engine/graph/windows.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/storage/stored_array.h"

namespace ndc::library {

Builtin changing(Builtin method, Value (*change)(Value&, const Arguments&), Traits traits) {
  method.traits = traits;
  method.traits.change = change;
  method.run = [change,
                gives_receiver = traits.form == Form::changes_receiver](const Arguments& given) {
    const std::string_view type = given.function_name().substr(0, given.function_name().find('.'));
    Value copy = given[{}];
    if (type_name(copy) != type)
      throw type_error("expected a {}, but got {}", type, describe(copy));
    copy.set_alias(nullptr);
    Value result = change(copy, given);
    if (gives_receiver && !in_python()) return copy;
    given.find()->changed = std::move(copy);
    return result;
  };
  return method;
}

Value subject_of(const Arguments& given) {
  const Value subject = with_groups_opened(given[{}]);
  return subject.is<NodePtr>() ? subject : given.array();
}

NodePtr numbers_argument(const Arguments& given, std::string_view parameter) {
  NodePtr array = given.array(parameter);
  if (is_number(array->dtype())) return array;
  throw given
      .error(parameter, "{} needs numbers, but this is of {}", given.function_name(),
             array->dtype())
      .because(Error::Cause::wrong_dtype);
}

NodePtr real_argument(const Arguments& given, std::string_view parameter) {
  NodePtr array = given.array(parameter);
  if (!is_number(array->dtype()) || is_complex(array->dtype()))
    throw given
        .error(parameter, "{} needs real numbers, but this is of {}", given.function_name(),
               array->dtype())
        .uncatchable();
  return array;
}

ReduceOptions reduce_options(const Arguments& given) {
  if (given.has("initial")) given.array_of_ndim("initial", 0, 0);
  return {.axes = given.optional("axis", to_indices),
          .keepdims = given.flag("keepdims"),
          .dtype = given.dtype(),
          .ddof = given.optional("ddof", to_real).value_or(0),
          .where = mask_argument(given),
          .initial = given.optional("initial", to_operand)};
}

NodePtr widened_for_out(const Arguments& given, const NodePtr& array) {
  const auto* out = given["out"].as<NodePtr>();
  return out != nullptr && !given.has("dtype") && can_cast(array->dtype(), (*out)->dtype())
             ? cast(array, (*out)->dtype())
             : array;
}

NodePtr mask_argument(const Arguments& given) {
  const auto* number = given["where"].as<Number>();
  if (!given.has("where") || (number != nullptr && is_nonzero(*number))) return nullptr;
  const NodePtr mask = given.array("where");
  if (mask->dtype() != DType::boolean && given["where"].is<NodePtr>())
    throw given.error("where", "where= needs bools, but this is of {}", mask->dtype());
  return cast(mask, DType::boolean);
}

NodePtr copy_in_order(const Arguments& given, NodePtr array, const NodePtr& model) {
  enum Order : std::uint8_t { c, fortran, any, same };
  const std::size_t order =
      given.has("order") ? given.choice("order", "C F A K") : std::size_t{same};
  const Axes reversed = fortran_order(array->ndim());
  Axes axes = model ? stride_order(*model) : c_order(array->ndim());
  if (order != same)
    axes =
        order == fortran || (order == any && axes == reversed) ? reversed : c_order(array->ndim());
  return as_new_array(std::move(array), axes);
}

DType common_dtype(const std::vector<Value>& values) {
  std::vector<OperandType> types;
  types.reserve(values.size());
  for (const Value& value : values)
    types.push_back(is_numeric(value) || holds_text(value) ? operand_type(to_operand(value))
                                                           : OperandType{to_dtype(value)});
  return result_type(types);
}

std::vector<NodePtr> rest_as_arrays(const Arguments& given) {
  return to_arrays(tuple_of(given.rest()));
}

Index read_index(const NodePtr& scalar) {
  return to_index(integer(integer_value(exec::read_number(scalar))));
}

std::vector<double> read_reals(const NodePtr& array) {
  std::vector<double> reals;
  exec::for_each_element(cast(array, DType::float64), [&](const std::byte* element) {
    std::memcpy(&reals.emplace_back(), element, sizeof(double));
  });
  return reals;
}

NodePtr real_vector(const std::vector<double>& values) {
  std::shared_ptr<StoredArray> array =
      StoredArray::in_memory({DType::float64, {std::ssize(values)}});
  std::ranges::copy(values, reinterpret_cast<double*>(array->data()));
  return make_leaf(std::move(array));
}

NodePtr differences(const NodePtr& array, Index axis) {
  return each(array->dtype() == DType::boolean ? "not_equal" : "subtract",
              slice_along(array, axis, 1), slice_along(array, axis, 0, -1));
}

bool ever_falls(const NodePtr& array) {
  return exec::holds_anywhere(less(slice_along(array, 0, 1), slice_along(array, 0, 0, -1)));
}

Axes axes_for_at_least(int least, int ndim) {
  Axes sources = c_order(ndim);
  sources.insert(sources.begin(), std::max(std::min(least, 2) - ndim, 0), AxisOrder::new_axis);
  sources.resize(std::max(least, ndim), AxisOrder::new_axis);
  return sources;
}

NodePtr with_axis_order(NodePtr array, const AxisOrder& order) {
  for (const int axis : order.reversed) array = reversed_along(array, axis);
  const auto is_new = [](int source) { return source == AxisOrder::new_axis; };
  std::vector<Index> kept;
  std::ranges::remove_copy_if(order.sources, std::back_inserter(kept), is_new);
  const bool keeps_all = kept.size() == order.sources.size() && std::ssize(kept) == array->ndim();
  Shape shape;
  if (!keeps_all) {
    for (const int source : order.sources)
      shape.push_back(is_new(source) ? 1 : array->length(source));
  }
  if (!std::ranges::is_sorted(kept)) {
    for (Index axis = 0; std::ssize(kept) < array->ndim(); ++axis) {
      if (std::ranges::count(kept, axis) == 0) kept.push_back(axis);
    }
    array = transpose(array, kept);
  }
  return keeps_all ? array : reshape(array, std::move(shape));
}

Value rearrange(const Arguments& given) {
  const AxisOrder order = given.function().traits.axis_order(given).value();
  return with_axis_order(given.array(), order);
}

NodePtr cut_or_padded(const NodePtr& rows, Index length) {
  return zero_padded(slice_along(rows, -1, 0, length), rows->ndim() - 1, 0,
                     std::max(length, rows->length(-1)) - rows->length(-1));
}

NodePtr diagonal_of(const NodePtr& array, Index offset, int first, int second) {
  if (first == second) throw Error("a diagonal needs two different axes");
  offset = std::clamp(offset, -array->length(first), array->length(second));
  const NodePtr square = slice_along(slice_along(array, first, std::max<Index>(-offset, 0)), second,
                                     std::max<Index>(offset, 0));
  const NodePtr positions = counting(std::min(square->length(first), square->length(second)));
  return gather(square, {{first, second}, {positions, positions}, array->ndim() - 2, true});
}

NodePtr spaced_evenly(const NodePtr& start, const NodePtr& stop, Index count, bool endpoint) {
  const NodePtr distance = stop - start;
  const NodePtr positions = along_axis(counting(count), 0, distance->ndim() + 1);
  const Index steps = std::max<Index>(endpoint ? count - 1 : count, 1);
  const NodePtr values = cast(positions, distance->dtype()) * (distance / steps) + start;
  return endpoint && count > 1 ? where(equal(positions, count - 1), stop, values) : values;
}

NodePtr rolled(const NodePtr& array, int axis, Index shift) {
  const Index length = array->length(axis);
  const Index cut = length == 0 ? 0 : (length - shift % length) % length;
  return concatenate({slice_along(array, axis, cut), slice_along(array, axis, 0, cut)}, axis);
}

NodePtr vandermonde(const NodePtr& x, Index columns) {
  const NodePtr factors = where(equal(counting(columns), 0), 1,
                                expand_dims(cast(x, promote(x->dtype(), DType::int64)), 1));
  return reversed_along(accumulate(ufunc_named("multiply"), factors, 1, {}), 1);
}

NodePtr convolved(NodePtr x, NodePtr weights, Overlapping mode) {
  if (x->size() == 0 || weights->size() == 0) throw Error("an empty array cannot be convolved");
  if (weights->size() > x->size()) std::swap(x, weights);
  const Index reach = weights->size() - 1;
  const auto padded = [&](const NodePtr& array) {
    return mode == Overlapping::full   ? zero_padded(array, 0, reach, reach)
           : mode == Overlapping::same ? zero_padded(array, 0, reach - reach / 2, reach / 2)
                                       : array;
  };
  weights = reversed_along(weights, 0);
  if (mode == Overlapping::valid || !is_inexact(weights->dtype()) ||
      !exec::holds_anywhere(~each("isfinite", weights)))
    return sliding_products(padded(x), weights);
  // A weight that is not finite would turn the padding into NaN, so those terms are left out.
  const auto windows = [&](const NodePtr& array) {
    return sliding_windows(padded(array), 0, weights->size());
  };
  const NodePtr is_inside = windows(full({DType::boolean, x->shape()}, true));
  return reduce_sum(where(is_inside, windows(x) * weights, 0), along(1));
}

}  // namespace ndc::library
