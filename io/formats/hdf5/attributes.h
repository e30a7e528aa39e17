#pragma once

#include "io/conventions/convention.h"
#include "io/formats/hdf5/open_file.h"

// The Lock must be held for all of these.

namespace ndc::io::hdf5 {

/// Reads it whole. Nothing if there is none of that name.
std::optional<Member> read_attribute(hid_t object, const std::string& name,
                                     const std::string& owner);

/// The result may be used only while the Lock is still held.
AttributeReader attribute_reader(hid_t object, const std::string& address);

/// Empty unless it exists and is one string.
std::string text_attribute(hid_t object, const std::string& name);

/// The attributes, and those of them that no copy should get.
Metadata attributes_of(const ObjectPtr& object, const std::string& address);

}  // namespace ndc::io::hdf5
