#pragma once

#include "io/codecs/codec.h"

namespace ndc::io {

/// Puts the first bytes of all items first, and so on. The first parameter is an item's size.
std::size_t shuffle_bytes(Bytes data, std::span<std::byte> out, CodecParameters parameters);
std::size_t unshuffle_bytes(Bytes data, std::span<std::byte> out, CodecParameters parameters);

/// Undoes the same for bits, in a block whose number of items is a multiple of eight.
void unshuffle_bits(Bytes block, std::size_t itemsize, std::byte* out);

}  // namespace ndc::io
