#pragma once

#include "io/formats/hdf5/filters.h"

namespace ndc::hdf5 {

/// Puts the first bytes of all items first, and so on. The first parameter is an item's size.
std::size_t shuffle(Bytes data, std::span<std::byte> out, Parameters parameters);
std::size_t unshuffle(Bytes data, std::span<std::byte> out, Parameters parameters);

/// Undoes the same for bits, in a block whose number of items is a multiple of eight.
void unshuffle_bits(Bytes block, std::size_t itemsize, std::byte* out);

}  // namespace ndc::hdf5
