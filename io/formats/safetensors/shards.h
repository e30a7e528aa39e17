#pragma once

#include "io/formats/safetensors/header.h"
#include "io/store/replacement.h"

// A checkpoint in several files, with a JSON index that says which has each tensor.

namespace ndc::io::safetensors {

inline constexpr std::string_view index_ending = ".safetensors.index.json";

/// The tensors and the metadata of the shards that the index lists.
Header read_shards(const File& index);

/// Writes shards of at most `shard_bytes`, or of one tensor, and then commits the index. They
/// replace no file, and those of the old index are removed last, so that a kill leaves one whole
/// checkpoint or the other.
void commit_shards(const Header& checkpoint, Index shard_bytes, Replacement& index);

}  // namespace ndc::io::safetensors
