#pragma once

#include "io/formats/format.h"

// One tensor message of Apache Arrow: FF FF FF FF, a 32-bit length, a FlatBuffer and the body.

namespace ndc::io {

/// Also for a table, so that open_arrow() can say what it is.
bool is_arrow(const File& file);

Member open_arrow(const FilePtr& file, const ReadOptions& options);
void write_arrow(const Replacement& replacement, const Item& item, const StoreOptions& options);

}  // namespace ndc::io
