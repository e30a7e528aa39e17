#pragma once

#include "engine/plan/planner.h"

namespace ndc::exec {

/// Plans that are made with these run on the CPU back end.
PlanOptions plan_options(const Settings& settings, bool will_run = true);

/// `sinks` are those that the stages name by number.
void run_plan(Plan plan, std::span<Sink* const> sinks, const Settings& settings);

}  // namespace ndc::exec
