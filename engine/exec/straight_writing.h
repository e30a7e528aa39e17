#pragma once

#include "engine/plan/plan.h"

namespace ndc {

/// Where the last stage of a plan that writes `array` would only copy a large stored result, makes
/// the stage before write to the sink instead. Returns what to write to in place of `sink`, or
/// null.
std::unique_ptr<Sink> write_straight(Plan& plan, const Node& array, Sink& sink);

}  // namespace ndc
