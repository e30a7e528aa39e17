#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "engine/core/error.h"

namespace ndc::hdf5 {

/// Must be held around every use of the HDF5 library, and its constants. It also starts the
/// library, and keeps it from printing its error stack.
class Lock {
 public:
  Lock();

 private:
  std::lock_guard<std::recursive_mutex> guard_;
};

/// "cannot `action`: " and the root cause of the library's last failure.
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

/// The descriptor through which the library reads an open file.
int descriptor_of(hid_t file, const std::string& name);

}  // namespace ndc::hdf5
