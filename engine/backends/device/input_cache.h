#pragma once

#include <list>

#include "engine/backends/device/device_box.h"
#include "engine/storage/source.h"

namespace ndc::device {

/// Copies on the device of arrays that are on the host, so that one which several stages read is
/// moved once. It does not keep their sources alive.
class InputCache {
 public:
  std::optional<DeviceBox> find(const Source& source, const Region& region);

  /// Drops the least recently used until no more than `most_bytes` are left.
  void add(const SourcePtr& source, Window window, Index most_bytes);

  /// For an array that is about to be changed in place.
  void forget(const Source& source);

  /// False if it is empty.
  bool drop_oldest();

  Index bytes() const;

 private:
  struct Entry {
    std::weak_ptr<const Source> source;
    Window window;
  };

  std::list<Entry> entries_;  ///< The least recently used comes first.
};

}  // namespace ndc::device
