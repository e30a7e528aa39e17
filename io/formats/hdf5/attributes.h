#pragma once

#include "engine/storage/groups/group.h"
#include "io/formats/hdf5/writer/output.h"

// The Lock must be held for all of these.

namespace ndc::hdf5 {

/// Reads it whole. Nothing if there is none of that name.
std::optional<Member> read_attribute(hid_t object, const std::string& name,
                                     const std::string& owner);

/// Empty unless it exists and is one string.
std::string text_attribute(hid_t object, const std::string& name);

/// The attributes, and those of them that no copy should get.
Metadata attributes_of(const ObjectPtr& object, const std::string& address);

/// Replaces any of the same names, and deletes those that the program has. One that cannot be read
/// is left out, with a warning.
void write_attributes(const Output& output, hid_t object, const Metadata& metadata);

}  // namespace ndc::hdf5
