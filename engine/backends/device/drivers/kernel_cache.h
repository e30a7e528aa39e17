#pragma once

#include "engine/backends/device/drivers/driver.h"

namespace ndc::device {

/// The kernel of that source: from the user's cache folder if it is there, and otherwise compiled
/// and put there. Any number of processes may share the folder. One that is damaged or cannot be
/// written costs only time.
Handle cached_kernel(Driver& driver, const DeviceInfo& info, const std::string& source);

}  // namespace ndc::device
