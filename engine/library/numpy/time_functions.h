#pragma once

#include "engine/interpreter/calls/builtin.h"

namespace ndc::library {

/// `arange`, if its dtype or one of its arguments is a time. Otherwise null.
graph::NodePtr arange_of_times(const interpreter::Arguments& given);

}  // namespace ndc::library
