#pragma once

#include "io/formats/safetensors/header.h"
#include "io/store/replacement.h"

// A checkpoint in several files, with a JSON index that says which has each tensor.

namespace ndc::io::safetensors {

inline constexpr std::string_view index_ending = ".safetensors.index.json";

/// The tensors that the index lists, and the metadata of their shards.
Header read_shards(const File& index);

/// Writes shards of at most `shard_bytes`, or of one tensor, and then commits the index. They take
/// other names than those of the old index, which are removed last, so that a kill leaves one whole
/// checkpoint or the other.
void commit_shards(const Header& checkpoint, Index shard_bytes, Replacement& index);

}  // namespace ndc::io::safetensors
