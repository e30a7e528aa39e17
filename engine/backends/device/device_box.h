#pragma once

#include <optional>

#include "engine/backends/device/drivers/driver.h"
#include "engine/storage/region.h"

namespace ndc::device {

/// An allocation on the device.
struct Memory {
  Handle handle = 0;
  Index size = 0;
  Fence last_use = nullptr;
};
using MemoryPtr = std::shared_ptr<Memory>;

/// A box of elements on the device. Its offset and strides count elements, and strides may be zero
/// or negative. Without memory, each element is its own position, as an int64.
struct DeviceBox {
  MemoryPtr memory;
  DType dtype;
  Index offset = 0;
  Strides strides = {};

  DeviceBox select(const Region& region) const {
    DeviceBox part = *this;
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
      part.offset += region[axis].start * strides[axis];
      part.strides[axis] *= region[axis].step;
    }
    return part;
  }

  bool is_dense(const Shape& shape, const Axes& order) const {
    return same_strides(shape, strides, dense_strides(shape, order, 1));
  }
};

/// A region of some array, and where its elements are.
struct Window {
  Region region;
  DeviceBox box;

  /// Nothing unless the window has all of those elements.
  std::optional<DeviceBox> find(Region wanted) const {
    for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
      const Interval& own = region[axis];
      Interval& side = wanted[axis];
      if (side.count == 1) side.step = own.step;
      if (side.start < own.start || side.last() > own.last() ||
          (side.start - own.start) % own.step != 0 || side.step % own.step != 0)
        return std::nullopt;
      side = {(side.start - own.start) / own.step, side.count, side.step / own.step};
    }
    return box.select(wanted);
  }
};

}  // namespace ndc::device
