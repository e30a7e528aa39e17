#include "io/formats/hdf5/library.h"

#include <cstdlib>
#include <exception>

#include "io/formats/hdf5/filters.h"
#include "io/formats/hdf5/hdf5.h"
#include "io/formats/hdf5/open_file.h"
#include "io/formats/hdf5/remote_driver.h"

namespace ndc::io::hdf5 {
namespace {

std::recursive_mutex library_mutex;
thread_local int locks_held = 0;

constexpr std::string_view preparing = "prepare an HDF5 object";

std::string between(const std::string& text, std::string_view before, std::string_view after) {
  const std::size_t marker = text.find(before);
  if (marker == std::string::npos) return "";
  const std::size_t start = marker + before.size();
  return text.substr(start, text.find(after, start) - start);
}

/// Empty unless a system call failed.
std::string system_message_in(const std::string& cause) {
  return between(cause, "error message = '", "'");
}

/// Rewords the library's most common errors in the user's terms.
std::string explain(const std::string& cause) {
  if (const std::string size = between(cause + ",", "stored_eof = ", ","); !size.empty()) {
    return formatted("it is truncated: it has {} of its {} bytes",
                     between(cause, "truncated file: eof = ", ","), size);
  }
  if (cause.starts_with("file is already open for write")) {
    return "it is marked as open for writing; if its writer has ended, `h5clear -s` clears the "
           "mark";
  }
  if (cause.find("checksum") != std::string::npos)
    return "it is damaged: it does not match its checksum";
  if (cause.starts_with("bad version number for datatype")) {
    return "a type is in a format too new for ndc's HDF5 library, as native complex numbers are, "
           "and compounds and enums written with libver='latest'; ndc's conda package reads them";
  }
  if (cause.starts_with("object header message is too large")) {
    return "a table has too many columns for HDF5, which gives their names and types 64 KiB; save "
           "array(x) or dict(x) instead";
  }
  const std::string system_message = system_message_in(cause);
  return system_message.empty() ? "it is damaged or not supported (" + cause + ")" : system_message;
}

}  // namespace

Lock::Lock() : guard_(library_mutex) {
  // OpenFile takes the locks. A property would not reach the files that links and virtual datasets
  // name.
  [[maybe_unused]] static const int no_locks = setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
  // After a failed H5Fclose, the library's own clean-up crashes.
  [[maybe_unused]] static const herr_t no_clean_up = H5dont_atexit();
  // The setting belongs to the thread.
  [[maybe_unused]] thread_local const herr_t silenced = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  [[maybe_unused]] static const bool registered = register_filters();
  if (++locks_held > 1 || std::uncaught_exceptions() > 0) return;
  try {
    Object::close_surplus();
  } catch (const Error&) {
    // A destructor may be taking the lock. The library fails again when the file is flushed.
  }
}

Lock::~Lock() { --locks_held; }

Error last_error(std::string_view action) {
  if (std::optional<Error> failure = take_driver_failure()) return std::move(*failure);
  std::string cause;
  const auto keep_innermost = [](unsigned /*depth*/, const H5E_error2_t* entry, void* found) {
    *static_cast<std::string*>(found) = entry->desc != nullptr ? entry->desc : "";
    return herr_t{1};
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  const bool spoils = action.starts_with("write ") && !system_message_in(cause).empty();
  return Error("cannot {}: {}", action, explain(cause))
      .as(ExceptionClass::os_error)
      .because(spoils ? Error::Cause::spoiled_file : Error::Cause::general);
}

Handle untimed_properties(hid_t property_class) {
  Handle properties(H5Pcreate(property_class), preparing);
  check(H5Pset_obj_track_times(properties, false), preparing);
  return properties;
}

Handle group_creation(hid_t property_class, bool is_netcdf) {
  Handle properties = untimed_properties(property_class);
  // Without this, the netCDF library opens the file only for reading.
  if (is_netcdf)
    check(H5Pset_link_creation_order(properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED),
          preparing);
  return properties;
}

std::optional<Shape> shape_in(hid_t space, const std::string& address) {
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return std::nullopt;
  const std::string action = "read " + address;
  std::vector<hsize_t> lengths(check(H5Sget_simple_extent_ndims(space), action));
  check(H5Sget_simple_extent_dims(space, lengths.data(), nullptr), action);
  return Shape(lengths.begin(), lengths.end());
}

std::vector<haddr_t> objects_within(hid_t object) {
  std::vector<haddr_t> places;
  const auto collect = [](hid_t /*start*/, const char* /*name*/, const H5O_info_t* info,
                          void* found) {
    static_cast<std::vector<haddr_t>*>(found)->push_back(info->addr);
    return herr_t{0};
  };
  check(H5Ovisit2(object, H5_INDEX_NAME, H5_ITER_INC, collect, &places, H5O_INFO_BASIC),
        "list the members of an HDF5 file");
  return places;
}

H5O_info_t basic_info(hid_t object, const std::string& action) {
  H5O_info_t info;
  check(H5Oget_info2(object, &info, H5O_INFO_BASIC), action);
  return info;
}

Handle simple_space(const Shape& shape) {
  const std::vector<hsize_t> lengths(shape.begin(), shape.end());
  return {H5Screate_simple(static_cast<int>(shape.size()), lengths.data(), nullptr), preparing};
}

Selection::Selection(hid_t dataset, const Region& region, const Shape& room,
                     std::string_view action)
    : in_file(H5Dget_space(dataset), action), in_memory(simple_space(room)) {
  if (region.empty()) return;
  std::vector<hsize_t> start;
  std::vector<hsize_t> step;
  std::vector<hsize_t> count;
  for (const Interval& interval : region) {
    start.push_back(interval.start);
    step.push_back(interval.step);
    count.push_back(interval.count);
  }
  const std::vector<hsize_t> corner(room.size());
  check(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), step.data(), count.data(),
                            nullptr),
        action);
  check(
      H5Sselect_hyperslab(in_memory, H5S_SELECT_SET, corner.data(), nullptr, count.data(), nullptr),
      action);
}

Handle::~Handle() {
  if (id_ == H5I_INVALID_HID) return;
  const Lock lock;
  H5Idec_ref(id_);
}

void Handle::close(std::string_view action) {
  check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID)), action);
}

}  // namespace ndc::io::hdf5

bool ndc::io::is_inside_hdf5() { return hdf5::locks_held > 0; }
