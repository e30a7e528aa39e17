#pragma once

#include "engine/backends/device/device.h"
#include "engine/storage/stored_array.h"

// A StoredArray whose elements are on the device. The host can read and write it all the same, as
// it can one in a spill file.

namespace ndc::device {

/// False, and the array is left unallocated, if it should be on the host instead.
bool allocate_on_device(Device& device, StoredArray& array);

/// Null unless the elements are on a device.
const DeviceBox* box_of(const Source& source);

/// The same for elements that are about to be written.
const DeviceBox* box_to_write(Sink& sink);

/// A sink for a region of an array that is on a device.
std::unique_ptr<Sink> sink_for_part(StoredArray& array, const Region& region);

}  // namespace ndc::device
