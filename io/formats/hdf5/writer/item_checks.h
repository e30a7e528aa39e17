#pragma once

#include "io/formats/hdf5/writer/output.h"
#include "io/formats/options.h"
#include "io/formats/writing.h"

// Errors and warnings about the items of a save, before any of them is written.

namespace ndc::io::hdf5 {

/// Warns where the file's groups have members that the saved ones lack. It takes the Lock.
void warn_of_members_left(const Output& output, std::span<const Item> items);

}  // namespace ndc::io::hdf5
