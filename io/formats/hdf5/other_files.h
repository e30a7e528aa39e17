#pragma once

#include "io/formats/hdf5/dataset.h"

// Datasets whose elements lie in other files: virtual ones, and those with external storage. Where
// such a file is missing or short, the library gives fill values without a word.

namespace ndc::io::hdf5 {

/// Throws, naming the file, unless all the elements are there. It takes the Lock.
void require_other_files(const Dataset& dataset);

/// Reads external storage. The Lock must be held.
SourcePtr open_external(const ElementReader& reader);

}  // namespace ndc::io::hdf5
