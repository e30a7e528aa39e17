#pragma once

#include "io/formats/format.h"

namespace ndc::io {

bool is_safetensors(const File& file);
bool safetensors_stores(const ElementEncoding& elements);
Member open_safetensors(const FilePtr& file, const ReadOptions& options);
std::unique_ptr<Edit> edit_safetensors(const Format& format, Replacement& replacement,
                                       const StoreOptions& options);

}  // namespace ndc::io
