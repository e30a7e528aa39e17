#pragma once

#include "io/format.h"

namespace ndc {

/// The root of a file or pipe in any format, or of standard input for `-`.
Member open_path(const std::string& path, const ReadOptions& options);

}  // namespace ndc
