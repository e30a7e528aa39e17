#include "engine/library/scipy/signal/common.h"

#include <cmath>

namespace ndc::library::signal {

NodePtr coefficients_argument(const Arguments& given, std::string_view parameter) {
  if (numbers_argument(given, parameter)->size() == 0)
    throw given.error(parameter, "{} cannot be empty", parameter);
  return given.vector(parameter);
}

Index positive_argument(const Arguments& given, std::string_view parameter) {
  const Index value = given.index(parameter);
  if (value < 1) throw given.error(parameter, "{} must be at least 1, but is {}", parameter, value);
  return value;
}

Index whole_argument(const Arguments& given, std::string_view parameter) {
  const double value = given.real(parameter);
  const bool is_whole = value >= 1 && value < 0x1p53 && value == std::floor(value);
  return is_whole ? static_cast<Index>(value) : positive_argument(given, parameter);
}

double sampling_rate(const Arguments& given, double otherwise) {
  const double rate = given.optional("fs", to_real).value_or(otherwise);
  if (!(rate > 0)) throw given.error("fs", "fs must be positive, but is {}", rate);
  return rate;
}

NodePtr array_from(std::string_view function, const std::vector<Argument>& arguments) {
  return to_array(call(*find_function(function), arguments));
}

bool is_function(const Value& value) { return value.is<Closure>() || value.is<const Builtin*>(); }

NodePtr as_transformable(const NodePtr& array) {
  return cast(array, computed_as(inexact_dtype(array->dtype())));
}

NodePtr with_margins(const NodePtr& x, int axis, Index width, Extension how) {
  if (how == Extension::zeros || width == 0) return zero_padded(x, axis, width, width);
  if (how != Extension::constant && width >= x->length(axis))
    throw Error("{} cannot be mirrored from a signal of {}", counted(width, "sample"),
                x->length(axis));
  const auto margin_before = [&](const NodePtr& array) {
    const NodePtr edge = slice_along(array, axis, 0, 1);
    if (how == Extension::constant) return broadcast_to(edge, with_length(x->shape(), axis, width));
    const NodePtr mirrored = reversed_along(slice_along(array, axis, 1, width + 1), axis);
    return how == Extension::even ? mirrored : 2 * edge - mirrored;
  };
  return concatenate(
      {margin_before(x), x, reversed_along(margin_before(reversed_along(x, axis)), axis)}, axis);
}

NodePtr padded_rows(const NodePtr& rows, Index before, Index after, std::string_view mode,
                    const Value& fill, bool is_odd) {
  std::vector<Value> widths(rows->ndim(), tuple_of_indices({0, 0}));
  widths.back() = tuple_of_indices({before, after});
  std::vector<Argument> arguments{{{}, rows}, {{}, tuple_of(widths)}, {{}, std::string(mode)}};
  if (mode == "constant") arguments.push_back({"constant_values", to_number(fill)});
  if (is_odd) arguments.push_back({"reflect_type", std::string("odd")});
  return array_from("pad", arguments);
}

NodePtr without_trend(const NodePtr& x, int axis) {
  // About its middle, time is orthogonal to the constant, so one pass finds both coefficients.
  const auto length = static_cast<double>(x->length(axis));
  const NodePtr time = counting_along(axis, x->shape()) - (length - 1) / 2;
  const NodePtr wide = in_double_precision(x);
  const double spread = length > 1 ? length * (length * length - 1) / 12 : 1;
  return wide - reduce_mean(wide, along(axis, true)) -
         time * (reduce_sum(wide * time, along(axis, true)) / spread);
}

}  // namespace ndc::library::signal
