#include "io/hdf5/library.h"

namespace ndc::hdf5 {
namespace {

std::recursive_mutex library_mutex;

std::string between(const std::string& text, std::string_view before, std::string_view after) {
  const std::size_t marker = text.find(before);
  if (marker == std::string::npos) return "";
  const std::size_t start = marker + before.size();
  return text.substr(start, text.find(after, start) - start);
}

/// Puts the causes that users meet in their terms.
std::string explain(const std::string& cause) {
  if (const std::string size = between(cause + ",", "stored_eof = ", ","); !size.empty()) {
    return formatted("it is truncated: it has {} of its {} bytes",
                     between(cause, "truncated file: eof = ", ","), size);
  }
  if (cause.starts_with("unable to lock")) return "another program has it locked for writing";
  if (cause.starts_with("file is already open for write")) {
    return "it is marked as open for writing; if its writer has ended, `h5clear -s` clears the "
           "mark";
  }
  const std::string system_message = between(cause, "error message = '", "'");
  return system_message.empty() ? "it is damaged or not supported (" + cause + ")" : system_message;
}

}  // namespace

Lock::Lock() : guard_(library_mutex) {
  // After a failed H5Fclose, the library's own clean-up crashes.
  [[maybe_unused]] static const herr_t no_clean_up = H5dont_atexit();
  // The setting belongs to the thread.
  [[maybe_unused]] thread_local const herr_t silenced = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Error last_error(std::string_view action) {
  std::string cause;
  const auto keep_innermost = [](unsigned /*depth*/, const H5E_error2_t* entry, void* found) {
    *static_cast<std::string*>(found) = entry->desc != nullptr ? entry->desc : "";
    return herr_t{1};
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  return Error("cannot {}: {}", action, explain(cause));
}

int descriptor_of(hid_t file, const std::string& name) {
  void* descriptor = nullptr;
  check(H5Fget_vfd_handle(file, H5P_DEFAULT, &descriptor), "read " + name);
  return *static_cast<int*>(descriptor);
}

Handle::~Handle() {
  if (id_ == H5I_INVALID_HID) return;
  const Lock lock;
  H5Idec_ref(id_);
}

void Handle::close(std::string_view action) {
  check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID)), action);
}

}  // namespace ndc::hdf5
