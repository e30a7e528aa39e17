#pragma once

#include "io/formats/hdf5/dataset.h"
#include "io/formats/hdf5/writer/output.h"
#include "io/formats/writing.h"

// The names in a file that is being written. The Lock must be held.

namespace ndc::io::hdf5 {

/// Whether there is a link of that path, which the save under way does not clear.
bool exists(const Output& output, const std::string& path);

/// Whether something is at the item's path. Throws if saving there would lose more than one array,
/// or would change another file.
bool is_taken(const Output& output, const Item& item, bool replaces);

/// Creates the groups on the way too.
Handle open_or_create_group(const Output& output, const std::string& path);

/// Replaces any link of that name.
void link(const Output& output, hid_t object, const std::string& path);

void link_again(const Output& output, const std::string& target, const std::string& path,
                bool is_soft);
void unlink(const Output& output, const std::string& path);

/// Removes what is there, if anything. The root loses its members and attributes.
void clear(const Output& output, const std::string& path);

/// The dataset that a hard link of that path leads to, or null.
DatasetPtr find_dataset(const Output& output, const std::string& path);

/// Does not follow links into other files.
Handle open_inside(const Output& output, const std::string& path);

}  // namespace ndc::io::hdf5
