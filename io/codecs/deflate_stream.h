#pragma once

#include "io/store/byte_stream.h"

// Deflate streams of any length, through zlib: libdeflate needs all of one in memory.

namespace ndc::io {

/// Inflates a stream with zlib's header, or the members of a .gz file. With `most`, it stops after
/// so many bytes, and does not reach the checksum.
void inflate_stream(const File& packed, const EmitBytes& emit, std::optional<Index> most = {});

enum class DeflateHeader : std::uint8_t { zlib, gzip };

/// Hands `emit` the deflated form of what `produce` emits.
void deflate_stream(DeflateHeader header, int level,
                    const std::function<void(const EmitBytes&)>& produce, const EmitBytes& emit);

}  // namespace ndc::io
