#pragma once

#include "io/formats/format.h"

namespace ndc::io {

/// For reading. `-` is standard input.
FilePtr open_file_or_input(const std::string& path);

/// Opens the file in each process by itself.
Member open_locally(const Format& format, const FilePtr& file, const ReadOptions& options);

/// The root of a file, a Zarr store, a URL or a pipe in any format, or of standard input for `-`.
Member open_path(const std::string& path, const ReadOptions& options);

}  // namespace ndc::io
