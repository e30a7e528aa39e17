#pragma once

#include "io/formats/format.h"

// The MAT-files of MATLAB 5 to 7. matio would bring a second HDF5 library.

namespace ndc::io {

bool is_matlab5(const File& file);
Member open_matlab5(const FilePtr& file, const ReadOptions& options);
std::unique_ptr<Edit> edit_matlab5(const Format& format, Replacement& replacement,
                                   const StoreOptions& options);

}  // namespace ndc::io
