#pragma once

#include "engine/graph/node.h"

// Conversions that involve times or text.

namespace ndc::graph {

/// NumPy's `astype`, from any dtype to any. Text becomes dates only in a given unit.
NodePtr converted(const NodePtr& array, DType dtype);

/// What cast() does where a dtype is no number. It throws unless the elements keep their meaning,
/// so that a function which is made for numbers refuses dates and text.
NodePtr cast_with_same_meaning(const NodePtr& array, DType dtype);

/// The int64 behind each time, and the times behind such numbers.
NodePtr steps_in(const NodePtr& times);
NodePtr times_from(const NodePtr& steps, DType time);

/// Text that is in memory, as the program's own is, becomes dates in the unit that it needs. Any
/// other array stays as it is.
NodePtr as_dates_if_at_hand(const NodePtr& array, Calendar calendar);

/// Dates in that unit and their own calendar, rounded down.
NodePtr in_unit(const NodePtr& dates, TimeUnit unit);

/// Dates as text, by a pattern for `strftime`.
NodePtr formatted_dates(const NodePtr& dates, std::string_view pattern);

/// A 0-d date or duration of so many steps.
NodePtr time_constant(std::int64_t steps, DType time);

/// A 0-d array of text.
NodePtr text_constant(std::string_view text);

/// NaN, NaT, or a missing string.
NodePtr missing_value(DType dtype);

}  // namespace ndc::graph
