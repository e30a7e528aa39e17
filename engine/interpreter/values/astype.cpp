#include "engine/interpreter/values/astype.h"

#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/formula.h"
#include "engine/graph/reductions.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/values/convert.h"

namespace ndc::interpreter {
namespace {

/// The unit of the most exact date in the text.
DType dtype_of_dates_in(const NodePtr& text, DType dates) {
  if (text->size() == 0) return dates;
  const Int128 unit =
      integer_value(exec::read_number(reduce_max(each("date_unit", text, dates.bits()), {})));
  return unit < 0 ? dates : dates.with_step(static_cast<TimeUnit>(unit));
}

bool has_only_plain_numbers(const Value& value) {
  const auto* sequence = value.as<Sequence>();
  return sequence != nullptr ? std::ranges::all_of(sequence->items(), has_only_plain_numbers)
                             : value.is<Number>() || value.is<Range>();
}

}  // namespace

NodePtr as_type(const Value& value, std::optional<DType> dtype) {
  if (!dtype) return to_array(value);
  // Plain numbers go straight to the dtype, so that one which does not fit is refused.
  if (has_only_plain_numbers(value)) {
    if (is_number(*dtype)) return to_array(value, dtype);
    return converted(is_text(*dtype) ? to_array(value) : to_array(value, DType::timedelta64),
                     *dtype);
  }
  if (value.is<Sequence>() && !holds_text(value)) {
    const Value items = with_each(value, [&](const Value& item) { return as_type(item, dtype); });
    return to_array(items);
  }
  const NodePtr array = to_array(value);
  const bool needs_unit =
      is_text(array->dtype()) && is_datetime(*dtype) && dtype->unit() == TimeUnit::generic;
  // Months and years are the same in every calendar, so asking for them does not ask for another.
  if (is_datetime(*dtype) && is_in_months(*dtype) && !has_cf_calendar(*dtype))
    dtype = dtype->with_calendar(array->dtype().calendar());
  return converted(array, needs_unit ? dtype_of_dates_in(array, *dtype) : *dtype);
}

NodePtr to_assigned(const Value& value, DType dtype) {
  // An integer is no date, and a string must not lose its time of day.
  if (is_datetime(dtype) && value.is<Number>() && !std::isnan(real_value(*value.as<Number>())))
    throw Error("a number cannot be assigned to {}", dtype)
        .hint("write a date, as in '2024-02-29'");
  return is_text(dtype) || (is_timedelta(dtype) && holds_text(value)) ? as_type(value, dtype)
                                                                      : to_array(value, dtype);
}

}  // namespace ndc::interpreter
