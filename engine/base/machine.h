#pragma once

#include <string_view>

#include "engine/base/index.h"

namespace ndc {

/// The processors that this process may run on, within any cgroup quota.
int usable_processors();

/// The bytes of memory that could be taken without swapping, within any cgroup limit or ulimit.
Index available_memory();

/// Empty if it is not set.
std::string_view environment_variable(const char* name);

}  // namespace ndc
