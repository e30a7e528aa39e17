#pragma once

#include "io/format.h"

namespace ndc {

bool is_hdf5(const File& file);
Member open_hdf5(const FilePtr& file, const ReadOptions& options);
std::unique_ptr<Edit> edit_hdf5(const std::string& path, const StoreOptions& options);

/// Whether this thread is using the library, which some damaged files crash. For signal handlers.
bool is_inside_hdf5();

}  // namespace ndc
