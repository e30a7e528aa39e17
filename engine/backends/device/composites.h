#pragma once

#include "engine/backends/device/device.h"
#include "engine/storage/source.h"

// Sources that stand for fused loops, reshapes, concatenations and assignments are taken apart, so
// that their elements are computed on the device and those that are already there stay there.

namespace ndc::device {

/// Whether the source is one of those, and the device can compute it.
bool is_composite(const Device& device, const Source& source);

/// The elements of a region on the device: where they already are if possible, and otherwise
/// computed or uploaded. With `keeps`, what is uploaded goes into the input cache.
DeviceBox view_on_device(Device& device, const SourcePtr& source, const Region& region, bool keeps,
                         const Settings& settings);

/// Puts them in a given box, which the source does not read.
void read_on_device(Device& device, const SourcePtr& source, const Region& region,
                    const DeviceBox& out, const Settings& settings);

}  // namespace ndc::device
