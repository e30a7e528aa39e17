#pragma once

#include "io/formats/format.h"

namespace ndc::io {

bool is_npz(const File& file);
Member open_npz(const FilePtr& file, const ReadOptions& options);
std::unique_ptr<Edit> edit_npz(const Format& format, Replacement& replacement,
                               const StoreOptions& options);

}  // namespace ndc::io
