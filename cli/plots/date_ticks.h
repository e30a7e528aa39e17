#pragma once

#include "cli/plots/axis.h"

namespace ndc::cli {

/// For an axis of dates: the starts of years, months, days or parts of a day, about `least`
/// seconds apart or more. Some may lie outside the axis.
std::vector<Tick> date_ticks(const Axis& axis, double least);

/// "2001-02-03 04:05".
std::string date_label(double seconds, Calendar calendar);

}  // namespace ndc::cli
