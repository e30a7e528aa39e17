#pragma once

#include <algorithm>

#include "engine/storage/groups/group.h"
#include "io/formats/hdf5/open_file.h"

namespace ndc::io::hdf5 {

/// A file that is open for writing, both by the library and directly.
struct Output {
  std::shared_ptr<OpenFile> opened;
  FilePtr file;

  /// What the save under way will remove, with all below it. Until then it counts as absent.
  Strings cleared = {};

  bool is_cleared(const std::string& path) const {
    return !path.empty() && std::ranges::any_of(cleared, [&](const std::string& top) {
      return is_within(path, top);
    });
  }

  bool is_netcdf() const { return opened->is_netcdf(); }
  hid_t id() const { return opened->id(); }
  std::string address_of(const std::string& path) const { return file->name() + ":/" + path; }
  std::string action() const { return "write " + file->name(); }

  /// Reserves disk space for so many more bytes, and for the library's metadata about them.
  /// The library does not recover from a failed write, so a full disk must show here.
  void reserve(Index bytes) const;

  /// Flushes the library's buffers, and frees the reserved space that was not used.
  void flush() const;
};

}  // namespace ndc::io::hdf5
