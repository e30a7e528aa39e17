#pragma once

#include "engine/library/support.h"

namespace ndc::library {

/// What `x.dt.NAME` gives. If some of the times are NaT, a number is a float, with NaN for those.
NodePtr date_field(const NodePtr& times, std::string_view name);

}  // namespace ndc::library
