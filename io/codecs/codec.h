#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include "engine/storage/groups/encoding.h"
#include "io/store/byte_stream.h"

namespace ndc::io {

using CodecParameters = std::span<const unsigned>;

/// Returns how many bytes it wrote: none if the data is bad, or `out` too small. Thread-safe.
using CodecFunction = std::size_t (*)(Bytes data, std::span<std::byte> out,
                                      CodecParameters parameters);

/// A row of the table of codecs: a reversible transformation of the bytes of a chunk.
struct Codec {
  const char* name;
  CodecFunction decode;
  CodecFunction encode = nullptr;  ///< Null for a codec that ndc only reads.
};

/// The codec must be in the table.
const Codec& codec_named(std::string_view name);

/// Reads `gzip`, `gzip:9`, `zstd`, `zstd:19`, `lzf` or `none`.
Compression parse_compression(const std::string& text);

}  // namespace ndc::io
