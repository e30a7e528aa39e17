#pragma once

#include "io/formats/hdf5/writer/output.h"

namespace ndc::io::hdf5 {

/// Replaces any of the same names, and deletes those that the program has. One that cannot be read
/// is left out, with a warning. The Lock must be held.
void write_attributes(const Output& output, hid_t object, const Metadata& metadata);

}  // namespace ndc::io::hdf5
