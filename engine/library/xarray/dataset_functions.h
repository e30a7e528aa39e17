#pragma once

#include "engine/library/xarray/arguments.h"

namespace ndc::library {

/// With a new first dimension of that length. A scalar coordinate of its name then labels it.
Dataset with_new_dimension(Dataset dataset, const std::string& dim, Index length);

}  // namespace ndc::library
