#pragma once

#include "engine/storage/file.h"
#include "io/formats/hdf5/library.h"

// A virtual file driver through which the library reads a remote file. It opens no other, so
// neither a link nor a virtual dataset in such a file reaches one. The Lock must be held.

namespace ndc::io::hdf5 {

/// As H5Fopen for reading. It sets the driver of `access`.
hid_t open_through_driver(const FilePtr& file, hid_t access);

/// Why the driver's last read failed, if one has since the last call.
std::optional<Error> take_driver_failure();

/// Runs a call that reads one chunk of such a file, but only notes where the chunk lies, so that
/// many can be fetched at once without the Lock. Nothing if it read none.
std::optional<Index> locate_chunk(const std::function<void()>& read);

}  // namespace ndc::io::hdf5
