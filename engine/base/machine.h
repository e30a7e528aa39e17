#pragma once

#include "engine/base/index.h"

namespace ndc {

/// The processors that this process may run on, within any cgroup quota.
int usable_processors();

/// The bytes of memory that could be taken without swapping, within any cgroup limit or ulimit.
Index available_memory();

}  // namespace ndc
