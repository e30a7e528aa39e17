#pragma once

#include "io/formats/format.h"

namespace ndc::io {

bool is_hdf5(const File& file);
Member open_hdf5(const FilePtr& file, const ReadOptions& options);

/// The file is kept valid for the format's data model, and for netCDF if netCDF wrote it.
std::unique_ptr<Edit> edit_hdf5(const Format& format, Replacement& replacement,
                                const StoreOptions& options);
bool hdf5_stores(const ElementEncoding& elements);

/// Lets another process edit the file in place during `work`, and then takes in what it has
/// changed.
void while_hdf5_edited_elsewhere(const std::string& path, const std::function<void()>& work);

/// Whether this thread is using the library, which some damaged files crash. For signal handlers.
bool is_inside_hdf5();

}  // namespace ndc::io
