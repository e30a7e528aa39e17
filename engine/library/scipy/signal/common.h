#pragma once

#include <numbers>

#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

// What several families of `signal` need.

namespace ndc::library::signal {

inline constexpr double pi = std::numbers::pi;

/// A vector that is not empty, for which a scalar may stand.
NodePtr coefficients_argument(const Arguments& given, std::string_view parameter);

/// An integer of at least 1.
Index positive_argument(const Arguments& given, std::string_view parameter);

/// As positive_argument(), but a float that is whole will do.
Index whole_argument(const Arguments& given, std::string_view parameter);

/// `fs`, or `otherwise` if that is None.
double sampling_rate(const Arguments& given, double otherwise);

/// A function of the language, on positional and keyword arguments.
NodePtr array_from(std::string_view function, const std::vector<Argument>& arguments);

bool is_function(const Value& value);

/// In single precision if it has no more, and in double if it is of integers.
NodePtr as_transformable(const NodePtr& array);

enum class Extension : std::uint8_t { even, odd, constant, zeros };

/// Adds `width` samples at each end. Throws unless the axis is longer than what must be mirrored.
NodePtr with_margins(const NodePtr& x, int axis, Index width, Extension how);

/// NumPy's `pad`, along the last axis. `fill` is for the mode 'constant'.
NodePtr padded_rows(const NodePtr& rows, Index before, Index after, std::string_view mode,
                    const Value& fill, bool is_odd = false);

/// Less its least-squares line along the axis.
NodePtr without_trend(const NodePtr& x, int axis);

/// SciPy's `get_window`.
NodePtr window_of(const Value& description, Index length, bool is_symmetric);

}  // namespace ndc::library::signal
