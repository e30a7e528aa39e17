#pragma once

#include <cstddef>
#include <span>

namespace ndc::hdf5 {

using Bytes = std::span<const std::byte>;
using Parameters = std::span<const unsigned>;

/// Returns how many bytes it wrote: none if the data is bad, or `out` too small. Thread-safe.
using Transform = std::size_t (*)(Bytes data, std::span<std::byte> out, Parameters parameters);

/// A chunk filter that ndc runs itself, so that all threads can work at once, and so that nobody
/// needs a plugin.
struct Filter {
  int id;
  const char* name;
  Transform decode;
  Transform encode = nullptr;
};

inline constexpr int lzf_filter = 32000;
inline constexpr int zstd_filter = 32015;

/// Null for a filter that is left to the library.
const Filter* find_filter(int id);

/// The most that such a filter may unpack when the library next calls it. The Lock must be held.
void limit_unpacking(std::size_t bytes);

/// Gives the library those that it lacks, for datasets that only it can read.
bool register_filters();

}  // namespace ndc::hdf5
