#include "io/formats/hdf5/remote_driver.h"

#include "engine/base/interrupt.h"

namespace ndc::io::hdf5 {
namespace {

struct DriverFile : H5FD_t {
  FilePtr file;
  haddr_t end_of_addresses = 0;
};

FilePtr file_to_open;
std::optional<Error> driver_failure;
std::optional<Index>* located_chunk = nullptr;

const DriverFile& own(const H5FD_t* file) { return static_cast<const DriverFile&>(*file); }

herr_t read_bytes(H5FD_t* from, H5FD_mem_t type, hid_t /*transfer*/, haddr_t address,
                  std::size_t size, void* out) {
  const File& file = *own(from).file;
  const auto offset = static_cast<Index>(address);
  if (located_chunk != nullptr && type == H5FD_MEM_DRAW) {
    *located_chunk = offset;
    return 0;
  }
  // The library reads ahead, and expects zeros past the end.
  const std::span bytes(static_cast<std::byte*>(out), size);
  const Index present =
      offset < 0 ? 0 : std::clamp<Index>(file.size() - offset, 0, std::ssize(bytes));
  std::ranges::fill(bytes.subspan(present), std::byte{0});
  try {
    file.read_at(offset, bytes.first(present));
    return 0;
  } catch (const std::exception& failure) {
    driver_failure = error_for(failure);
  } catch (const Interrupted&) {
    driver_failure = Error("reading {} was interrupted", file.name());
  }
  return -1;
}

H5FD_class_t driver_class() {
  H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
  driver.version = H5FD_CLASS_VERSION;
  // This is the last of the numbers that are free for anyone.
  driver.value = static_cast<H5FD_class_value_t>(511);
#endif
  driver.name = "ndc";
  driver.maxaddr = static_cast<haddr_t>(std::numeric_limits<Index>::max());
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.open = [](const char* /*name*/, unsigned /*flags*/, hid_t /*access*/,
                   haddr_t /*most*/) -> H5FD_t* {
    return file_to_open ? new DriverFile{{}, file_to_open} : nullptr;
  };
  driver.close = [](H5FD_t* file) {
    delete &own(file);
    return 0;
  };
  driver.cmp = [](const H5FD_t* first, const H5FD_t* second) {
    return own(first).file == own(second).file ? 0 : own(first).file < own(second).file ? -1 : 1;
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t /*type*/) {
    return own(file).end_of_addresses;
  };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t /*type*/, haddr_t end) {
    static_cast<DriverFile*>(file)->end_of_addresses = end;
    return 0;
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t /*type*/) {
    return static_cast<haddr_t>(own(file).file->size());
  };
  driver.read = read_bytes;
  driver.write = [](H5FD_t* /*file*/, H5FD_mem_t /*type*/, hid_t /*transfer*/, haddr_t /*address*/,
                    std::size_t /*size*/, const void* /*bytes*/) { return -1; };
  return driver;
}

}  // namespace

hid_t open_through_driver(const FilePtr& file, hid_t access) {
  static const H5FD_class_t description = driver_class();
  static const hid_t driver = H5FDregister(&description);
  check(H5Pset_driver(access, driver, nullptr), "read " + file->name());
  file_to_open = file;
  const hid_t opened = H5Fopen(file->name().c_str(), H5F_ACC_RDONLY, access);
  file_to_open = nullptr;
  return opened;
}

std::optional<Error> take_driver_failure() { return std::exchange(driver_failure, std::nullopt); }

std::optional<Index> locate_chunk(const std::function<void()>& read) {
  std::optional<Index> offset;
  located_chunk = &offset;
  run_then(read, [] { located_chunk = nullptr; });
  return offset;
}

}  // namespace ndc::io::hdf5
