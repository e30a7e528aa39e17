#include "io/formats/hdf5/filters.h"

#include <hdf5.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

namespace ndc::io::hdf5 {
namespace {

struct Filter {
  int id;
  std::string_view codec;
};

constexpr std::array filters = std::to_array<Filter>({
    {H5Z_FILTER_DEFLATE, "gzip"},
    {H5Z_FILTER_SHUFFLE, "shuffle"},
    {lzf_filter, "lzf"},
    {32001, "blosc"},
    {32004, "lz4"},
    {32008, "bitshuffle"},
    {zstd_filter, "zstd"},
});

std::size_t most_decoded = SIZE_MAX;

/// The library does not say how large a chunk is, so the output buffer grows until the chunk fits.
std::size_t run_for_library(const Codec& codec, bool decodes, CodecParameters parameters,
                            std::size_t size, std::size_t& capacity, void*& buffer) noexcept {
  constexpr std::size_t largest_chunk = std::size_t{1} << 32;
  const CodecFunction transform = decodes ? codec.decode : codec.encode;
  const std::size_t most = decodes ? std::min(largest_chunk, most_decoded) : size;
  for (std::size_t room = 0; transform != nullptr && room < most;) {
    room = std::min(most, 4 * std::max(room, size) + 4096);
    void* out = std::malloc(room);
    if (out == nullptr) return 0;
    std::size_t written = 0;
    try {
      written = transform({static_cast<const std::byte*>(buffer), size},
                          {static_cast<std::byte*>(out), room}, parameters);
    } catch (const std::exception&) {
      room = most;  // The library reports the failure.
    }
    std::free(written > 0 ? std::exchange(buffer, out) : out);
    if (written == 0) continue;
    capacity = room;
    return written;
  }
  return 0;
}

template <std::size_t Row>
bool register_filter() {
  constexpr const Filter& filter = filters[Row];
  const Codec& codec = codec_named(filter.codec);
  const H5Z_class2_t description{
      H5Z_CLASS_T_VERS,
      filter.id,
      codec.encode != nullptr,
      true,
      codec.name,
      nullptr,
      nullptr,
      [](unsigned flags, std::size_t count, const unsigned* parameters, std::size_t size,
         std::size_t* capacity, void** buffer) {
        return run_for_library(codec_named(filters[Row].codec), (flags & H5Z_FLAG_REVERSE) != 0,
                               {parameters, count}, size, *capacity, *buffer);
      }};
  return filter.id < H5Z_FILTER_RESERVED || H5Zregister(&description) >= 0;
}

template <std::size_t... Rows>
bool register_each(std::index_sequence<Rows...> /*rows*/) {
  return (register_filter<Rows>() && ...);
}

}  // namespace

const Codec* codec_of_filter(int id) {
  const auto* found = std::find_if(filters.begin(), filters.end(),
                                   [id](const Filter& filter) { return filter.id == id; });
  return found != filters.end() ? &codec_named(found->codec) : nullptr;
}

void limit_decoded_size(std::size_t bytes) { most_decoded = bytes; }

bool register_filters() { return register_each(std::make_index_sequence<filters.size()>()); }

}  // namespace ndc::io::hdf5
