#pragma once

#include <string>
#include <vector>

#include "engine/plan/loop_nest.h"

namespace ndc::plan {

/// A line for each instruction, as --explain shows them.
std::vector<std::string> list_instructions(const LoopNest& nest);

/// The same on one line, in braces.
std::string describe(const LoopNest& nest);
std::string describe(const InnerLoop& loop);

}  // namespace ndc::plan
