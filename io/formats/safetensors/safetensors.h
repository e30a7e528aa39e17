#pragma once

#include "io/formats/format.h"

namespace ndc::io {

bool is_safetensors(const File& file);
bool safetensors_stores(const ElementEncoding& elements);
Member open_safetensors(const FilePtr& file, const ReadOptions& options);
std::unique_ptr<Edit> edit_safetensors(const Format& format, Replacement& replacement,
                                       const StoreOptions& options);

// The same for a `.safetensors.index.json`, which stands for the tensors of all its shards.
bool is_shard_index(const File& file);
Member open_shards(const FilePtr& index, const ReadOptions& options);
std::unique_ptr<Edit> edit_shards(const Format& format, Replacement& index,
                                  const StoreOptions& options);

}  // namespace ndc::io
