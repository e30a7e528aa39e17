#pragma once

#include <string>

#include "engine/backends/device/drivers/driver.h"

namespace ndc::device {

struct ChosenDevice {
  const Platform* platform;
  int number;
  DeviceInfo info;
};

/// For `gpu`, `cuda[:N]` or `opencl[:N]`. Without a number it is the best: a GPU with memory of its
/// own before any other, then CUDA before OpenCL, and then the one with most memory. Throws, saying
/// what to install, if there is none.
ChosenDevice choose_device(std::string_view name);

/// A line for each device of each platform.
std::vector<std::string> list_devices();

}  // namespace ndc::device
