#include "engine/graph/conversion.h"

#include <cstring>
#include <limits>

#include "engine/base/error.h"
#include "engine/graph/formula.h"
#include "engine/graph/scalars.h"
#include "engine/storage/text.h"
#include "engine/types/time_text.h"

namespace ndc::graph {
namespace {

NodePtr operand_for(DType dtype) { return constant(Int128{dtype.bits()}, DType::int64); }

NodePtr apply_conversion(const NodePtr& array, DType dtype) {
  return apply_kernel(ufunc_named("convert"),
                      {array, operand_for(array->dtype()), operand_for(dtype)}, dtype);
}

/// A string that the dtype would round is an error.
NodePtr exact_dates(const NodePtr& text, DType dtype) {
  return apply_kernel(ufunc_named("exact_date"), {text, operand_for(dtype)}, dtype);
}

}  // namespace

NodePtr converted(const NodePtr& array, DType dtype) {
  const DType from = array->dtype();
  if (from == dtype || (is_number(from) && is_number(dtype))) return cast(array, dtype);
  if (dtype.width() > 0)
    return apply_ufunc("substring", {converted(array, DType::text), Number(Int128{0}),
                                     Number(Int128{dtype.width()})});
  if (is_time(dtype) && dtype.unit() == TimeUnit::generic) {
    if (is_time(from) && from.unit() != TimeUnit::generic)
      return converted(array, from.id() == dtype.id() ? from : dtype.with_step_of(from));
    if (is_datetime(dtype) && is_text(from)) return exact_dates(array, dtype);
    if (is_datetime(dtype) && array->size() > 0)
      throw Error("{} cannot become dates without a unit", from)
          .hint("name one, as in 'datetime64[s]'");
  }
  if (is_text(from) || is_text(dtype) || from.id() == dtype.id())
    return apply_conversion(array, dtype);
  if (is_number(dtype)) return cast(steps_in(array), dtype);
  if (is_time(from)) {
    const NodePtr lengths = times_from(steps_in(array), DType::timedelta64.with_step_of(from));
    return times_from(steps_in(converted(lengths, DType::timedelta64.with_step_of(dtype))), dtype);
  }
  if (!is_inexact(from)) return times_from(cast(array, DType::int64), dtype);
  const NodePtr is_missing = each("isnan", array);
  return where(is_missing, missing_value(dtype),
               times_from(cast(where(is_missing, 0, array), DType::int64), dtype));
}

NodePtr cast_with_same_meaning(const NodePtr& array, DType dtype) {
  const DType from = array->dtype();
  if (is_text(from) && is_datetime(dtype)) return exact_dates(array, dtype);
  if (is_datetime(from) && is_datetime(dtype)) common_calendar(from, dtype);
  if (from.id() == dtype.id() || dtype == DType::boolean ||
      (is_integral(from) && is_timedelta(dtype)))
    return converted(array, dtype);
  throw Error("{} cannot be used as {}", from, dtype)
      .hint("convert it with astype")
      .because(Error::Cause::wrong_dtype);
}

NodePtr steps_in(const NodePtr& times) { return apply_conversion(times, DType::int64); }

NodePtr times_from(const NodePtr& steps, DType time) { return apply_conversion(steps, time); }

NodePtr as_dates_if_at_hand(const NodePtr& array, Calendar calendar) {
  const std::byte* const elements = is_text(array->dtype()) ? resident_elements(*array) : nullptr;
  if (elements == nullptr) return array;
  DType dtype = DType::datetime64.with_calendar(calendar);
  for (const Text& text : std::span(reinterpret_cast<const Text*>(elements), array->size()))
    dtype = promote(dtype, dtype.with_step(time_from_text(view_of(text), calendar).unit));
  return converted(array, dtype);
}

NodePtr in_unit(const NodePtr& dates, TimeUnit unit) {
  return converted(dates, dates->dtype().with_step(unit));
}

NodePtr formatted_dates(const NodePtr& dates, std::string_view pattern) {
  return apply_ufunc("format_date",
                     {steps_in(dates), operand_for(dates->dtype()), text_constant(pattern)});
}

NodePtr time_constant(std::int64_t steps, DType time) {
  return times_from(constant(Int128{steps}, DType::int64), time);
}

NodePtr text_constant(std::string_view text) {
  const Text element = make_text(text);
  return scalar_leaf(DType::text, reinterpret_cast<const std::byte*>(&element));
}

NodePtr missing_value(DType dtype) {
  if (is_text(dtype)) return scalar_leaf(dtype, reinterpret_cast<const std::byte*>(&missing_text));
  return constant(std::numeric_limits<double>::quiet_NaN(), dtype);
}

}  // namespace ndc::graph
