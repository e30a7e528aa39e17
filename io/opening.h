#pragma once

#include "io/formats/format.h"

namespace ndc {

/// For reading. `-` is standard input.
FilePtr open_file_or_input(const std::string& path);

/// Throws unless the ranks have opened files of one size and time of modification.
void require_same_on_all_ranks(const File& file);

/// The root of a file or pipe in any format, or of standard input for `-`.
Member open_path(const std::string& path, const ReadOptions& options);

}  // namespace ndc
