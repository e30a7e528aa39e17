#pragma once

#include <cstddef>
#include "io/codecs/codec.h"

// The HDF5 filters that ndc has codecs for, so that nobody needs a plugin for them.

namespace ndc::io::hdf5 {

inline constexpr int lzf_filter = 32000;
inline constexpr int zstd_filter = 32015;

/// Null for a filter that is left to the library.
const Codec* codec_of_filter(int id);

/// Sets the most that a registered filter may decode when the library next calls it. The Lock must
/// be held.
void limit_decoded_size(std::size_t bytes);

/// Gives the library the codecs that it lacks, for datasets that only it can read.
bool register_filters();

}  // namespace ndc::io::hdf5
