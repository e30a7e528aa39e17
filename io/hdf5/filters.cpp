#include "io/hdf5/filters.h"

#include <hdf5.h>
#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>

namespace ndc::hdf5 {
namespace {

bool copy(std::span<const std::byte> data, std::span<std::byte> out, Index /*itemsize*/) {
  if (data.size() != out.size()) return false;
  std::copy(data.begin(), data.end(), out.begin());
  return true;
}

bool inflate(std::span<const std::byte> data, std::span<std::byte> out, Index /*itemsize*/) {
  thread_local const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)>
      decompressor(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  return libdeflate_zlib_decompress(decompressor.get(), data.data(), data.size(), out.data(),
                                    out.size(), nullptr) == LIBDEFLATE_SUCCESS;
}

/// With a constant size, the compiler turns this into vector shuffles.
template <std::size_t Size>
void interleave(const std::byte* planes, std::byte* out, std::size_t count) {
#pragma omp simd
  for (std::size_t index = 0; index < count; ++index) {
#pragma GCC unroll 16
    for (std::size_t byte = 0; byte < Size; ++byte) {
      out[index * Size + byte] = planes[byte * count + index];
    }
  }
}

bool unshuffle(std::span<const std::byte> data, std::span<std::byte> out, Index itemsize) {
  if (data.size() != out.size()) return false;
  const auto run = itemsize == 1   ? interleave<1>
                   : itemsize == 2 ? interleave<2>
                   : itemsize == 4 ? interleave<4>
                   : itemsize == 8 ? interleave<8>
                                   : interleave<max_itemsize>;
  run(data.data(), out.data(), out.size() / itemsize);
  return true;
}

constexpr std::array<Filter, 3> filters{{
    {H5Z_FILTER_NONE, copy},
    {H5Z_FILTER_DEFLATE, inflate},
    {H5Z_FILTER_SHUFFLE, unshuffle},
}};

}  // namespace

const Filter* find_filter(int id) {
  const auto* found = std::find_if(filters.begin(), filters.end(),
                                   [id](const Filter& filter) { return filter.id == id; });
  return found != filters.end() ? found : nullptr;
}

}  // namespace ndc::hdf5
