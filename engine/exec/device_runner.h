#pragma once

#include "engine/backends/device/device.h"
#include "engine/exec/runners.h"

// With --device, a stage of any kind that can run there does, in place of its own runner.

namespace ndc::exec {

/// Null for the processor, and inside a task.
device::Device* device_for_stages(const Settings& settings);

/// Empty if the stage runs on the device. `is_on_device` is asked of the sources that it reads, and
/// `writes_to_device` tells whether its first output goes to an array there.
std::string why_on_processor(const device::Device& device, const Stage& stage,
                             const std::function<bool(const Source&)>& is_on_device,
                             bool writes_to_device);

void run_on_device(device::Device& device, const Stage& stage, const StageOutputs& outputs,
                   const Settings& settings);

}  // namespace ndc::exec
