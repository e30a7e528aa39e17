#pragma once

#include "io/format.h"

namespace ndc {

void write_png(const Replacement& replacement, const Item& item, const StoreOptions& options);

}  // namespace ndc
