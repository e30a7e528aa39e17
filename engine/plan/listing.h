#pragma once

#include <string>
#include <vector>

#include "engine/plan/loop_nest.h"

namespace ndc {

/// A line for each input and instruction, as --explain shows them.
std::vector<std::string> list_program(const Fusion& fusion);

}  // namespace ndc
