#pragma once

#include "engine/backends/device/device.h"
#include "engine/storage/source.h"

namespace ndc::device {

/// A dense copy of a region. The host's threads read one part of it while the last is being copied.
DeviceBox upload(Device& device, const Source& source, const Region& region,
                 const Settings& settings);

/// Writes a box to that region of a sink.
void download(Device& device, const DeviceBox& box, const Region& region, Sink& sink,
              const Settings& settings);

/// Queues a copy of elements that are dense in `order`. They must last until the fence has passed.
Fence upload_into(Device& device, const DeviceBox& box, const Shape& shape, const Axes& order,
                  const std::byte* data);

}  // namespace ndc::device
