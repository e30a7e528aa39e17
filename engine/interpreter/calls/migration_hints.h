#pragma once

#include <string_view>

namespace ndc::interpreter {

// Help for what users of NumPy, pandas and xarray type, where ndc differs.

/// What to write instead of a name that ndc lacks, or of a keyword such as `dim=`. Otherwise empty.
std::string_view alternative_to(std::string_view name);

}  // namespace ndc::interpreter
