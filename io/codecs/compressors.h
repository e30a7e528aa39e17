#pragma once

#include <cstdint>
#include "io/codecs/codec.h"

// The codecs that compress, each through its own library.

namespace ndc::io {

std::size_t decode_gzip(Bytes data, std::span<std::byte> out, CodecParameters parameters);
std::size_t encode_gzip(Bytes data, std::span<std::byte> out, CodecParameters parameters);
std::size_t decode_zstd(Bytes data, std::span<std::byte> out, CodecParameters parameters);
std::size_t encode_zstd(Bytes data, std::span<std::byte> out, CodecParameters parameters);
std::size_t decode_lzf(Bytes data, std::span<std::byte> out, CodecParameters parameters);
std::size_t encode_lzf(Bytes data, std::span<std::byte> out, CodecParameters parameters);
std::size_t decode_blosc(Bytes data, std::span<std::byte> out, CodecParameters parameters);
std::size_t decode_lz4(Bytes data, std::span<std::byte> out, CodecParameters parameters);
std::size_t decode_bitshuffle(Bytes data, std::span<std::byte> out, CodecParameters parameters);

std::size_t encode_blosc(Bytes data, std::span<std::byte> out, CodecParameters parameters);

/// Deflate with the header of a .gz file. What HDF5 calls gzip has zlib's.
std::size_t decode_gzip_file(Bytes data, std::span<std::byte> out, CodecParameters parameters);
std::size_t encode_gzip_file(Bytes data, std::span<std::byte> out, CodecParameters parameters);

/// One block after its size, as numcodecs frames it.
std::size_t decode_sized_lz4(Bytes data, std::span<std::byte> out, CodecParameters parameters);
std::size_t encode_sized_lz4(Bytes data, std::span<std::byte> out, CodecParameters parameters);

std::size_t decode_bz2(Bytes data, std::span<std::byte> out, CodecParameters parameters);
std::size_t encode_bz2(Bytes data, std::span<std::byte> out, CodecParameters parameters);

/// Decodes a deflate stream without zlib's header and checksum, as a zip archive stores one.
std::size_t decode_raw_deflate(Bytes data, std::span<std::byte> out);

/// The CRC-32 of `data`, continued from that of the bytes before it.
std::uint32_t crc32_of(Bytes data, std::uint32_t before = 0);

}  // namespace ndc::io
