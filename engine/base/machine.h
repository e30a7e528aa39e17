#pragma once

#include <string>
#include <string_view>

#include "engine/base/index.h"

namespace ndc {

struct MachineLimits {
  /// Those that this process may run on, within any cgroup quota.
  int processors;
  /// The bytes that could be taken without swapping, within any cgroup limit or ulimit.
  Index memory;
};

/// `root` is the folder that holds /proc and /sys.
MachineLimits machine_limits(const std::string& root = "");

/// Empty if it is not set.
std::string_view environment_variable(const char* name);

}  // namespace ndc
