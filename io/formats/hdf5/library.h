#pragma once

#include <hdf5.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "engine/base/error.h"
#include "engine/storage/region.h"

namespace ndc::io::hdf5 {

/// Must be held around every use of the HDF5 library, and its constants. It also starts the
/// library, and keeps it from printing its error stack.
class Lock {
 public:
  Lock();
  ~Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  std::lock_guard<std::recursive_mutex> guard_;
};

/// "cannot `action`: " and the root cause of the library's last failure. If the system failed a
/// write, the cause is that the file is left damaged.
Error last_error(std::string_view action);

/// Passes on the result of a library call, or throws last_error() if it is negative.
template <class Result>
Result check(Result result, std::string_view action) {
  if (result < 0) throw last_error(action);
  return result;
}

/// Owns an identifier of any kind.
class Handle {
 public:
  Handle() = default;

  /// Throws last_error() if `id` is not valid.
  Handle(hid_t id, std::string_view action) : id_(check(id, action)) {}

  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  operator hid_t() const { return id_; }

  /// For objects that were written to, where closing can fail.
  void close(std::string_view action);

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// DatasetCreation properties that record no times, so that equal arrays give equal files.
Handle untimed_properties(hid_t property_class);

/// The same for a group or a new file.
Handle group_creation(hid_t property_class, bool is_netcdf);

/// The text that `get(buffer, size)` writes, as the library's functions for names do. Empty if
/// it fails.
template <class Get>
std::string text_from(Get get) {
  std::string text(std::max<ssize_t>(get(nullptr, 0), 0), '\0');
  if (!text.empty()) get(text.data(), text.size() + 1);
  return text;
}

/// Where the object is, and each that hard links lead to from it.
std::vector<haddr_t> objects_within(hid_t object);

H5O_info_t basic_info(hid_t object, const std::string& action);

/// Empty for a scalar, and nothing for the null dataspace.
std::optional<Shape> shape_in(hid_t space, const std::string& address);

Handle simple_space(const Shape& shape);

/// Selects a region of a dataset, and a box of the same shape at the origin of a C-order array in
/// memory.
struct Selection {
  Handle in_file;
  Handle in_memory;

  Selection(hid_t dataset, const Region& region, const Shape& room, std::string_view action);
};

/// For the library's iterations. `names` is a vector of strings.
template <class Info>
herr_t collect_name(hid_t /*object*/, const char* name, const Info* /*info*/, void* names) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

}  // namespace ndc::io::hdf5
