#pragma once

#include "engine/backends/device/source/kernel_text.h"

namespace ndc::device {

/// Stores each output of the body. From `long_size` elements on, each thread takes several.
void launch_map(Device& device, const LoopBody& body, const Binding& binding, Index long_size);

/// Dense in `order`.
DeviceBox allocate_box(Device& device, const ArrayType& type, const Axes& order);

/// The boxes must be in different allocations.
void copy(Device& device, const Shape& shape, const DeviceBox& to, const DeviceBox& from);

/// The box itself if it is dense in C order, and otherwise a copy that is.
DeviceBox densely(Device& device, const Shape& shape, const DeviceBox& box);

}  // namespace ndc::device
