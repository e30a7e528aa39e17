#pragma once

#include "io/format.h"

namespace ndc {

bool is_safetensors(const File& file);
Member open_safetensors(const FilePtr& file, const ReadOptions& options);
std::unique_ptr<Edit> edit_safetensors(const std::string& path, const StoreOptions& options);

}  // namespace ndc
