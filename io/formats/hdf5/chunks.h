#pragma once

#include "io/formats/hdf5/dataset.h"

// Readers for chunked datasets. The Lock must be held for both functions.

namespace ndc::io::hdf5 {

/// False for large chunks without filters, of which the library can read just a part.
bool is_best_read_by_chunk(const ElementReader& reader);

SourcePtr open_chunked(const ElementReader& reader);

}  // namespace ndc::io::hdf5
