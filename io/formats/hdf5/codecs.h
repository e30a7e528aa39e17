#pragma once

#include "io/formats/hdf5/filters.h"

// The Transforms that compress, each through its codec's library.

namespace ndc::hdf5 {

std::size_t decode_gzip(Bytes data, std::span<std::byte> out, Parameters parameters);
std::size_t encode_gzip(Bytes data, std::span<std::byte> out, Parameters parameters);
std::size_t decode_zstd(Bytes data, std::span<std::byte> out, Parameters parameters);
std::size_t encode_zstd(Bytes data, std::span<std::byte> out, Parameters parameters);
std::size_t decode_lzf(Bytes data, std::span<std::byte> out, Parameters parameters);
std::size_t encode_lzf(Bytes data, std::span<std::byte> out, Parameters parameters);
std::size_t decode_blosc(Bytes data, std::span<std::byte> out, Parameters parameters);
std::size_t decode_lz4(Bytes data, std::span<std::byte> out, Parameters parameters);
std::size_t decode_bitshuffle(Bytes data, std::span<std::byte> out, Parameters parameters);

}  // namespace ndc::hdf5
