#include "io/hdf5/creation.h"

#include <array>

#include "engine/core/settings.h"
#include "io/hdf5/filters.h"

namespace ndc::hdf5 {
namespace {

constexpr std::string_view preparing_dataset = "prepare an HDF5 dataset";

/// Whole rows, planes and so on up to 1 MiB, which is what other readers' chunk caches hold.
Shape sensible_chunk(Shape shape, Index itemsize, bool grows) {
  constexpr Index least_for_growing = 16 * kibibyte;
  if (grows) {
    const Index row_bytes = element_count({shape.begin() + 1, shape.end()}) * itemsize;
    shape[0] = std::max(shape[0], ceil_div(least_for_growing, row_bytes));
  }
  Index room = std::max<Index>(mebibyte / itemsize, 1);
  for (auto length = shape.rbegin(); length != shape.rend(); ++length) {
    // Equal parts leave the least padding in the last.
    const Index parts = ceil_div(*length, room);
    *length = ceil_div(*length, parts);
    room = parts > 1 ? 1 : room / *length;
  }
  return shape;
}

Shape chunk_for(const Shape& shape, Index itemsize, const StoreOptions& options) {
  const bool is_wanted =
      options.compression || options.append || options.chunks.size() == shape.size();
  if (!is_wanted || shape.empty()) return {};
  if (element_count({shape.begin() + (options.append ? 1 : 0), shape.end()}) == 0) return {};
  if (options.chunks.size() != shape.size()) return sensible_chunk(shape, itemsize, options.append);
  Shape chunk = options.chunks;
  for (std::size_t axis = options.append ? 1 : 0; axis < shape.size(); ++axis)
    chunk[axis] = std::min(chunk[axis], shape[axis]);
  const ArrayType bytes{DType::uint8, followed_by(chunk, {itemsize})};
  bytes.validate();
  if (bytes.size() >= Index{1} << 32)
    throw Error("chunks of shape {} take {}, and HDF5's limit is 4 GiB", chunk,
                byte_size_text(bytes.size()));
  return chunk;
}

void add_filters(hid_t properties, const Compression& compression, Index chunk_bytes) {
  check(H5Pset_shuffle(properties), preparing_dataset);
  const auto level = static_cast<unsigned>(compression.level);
  // h5py's: its filter's version, lzf's, and the size of a chunk.
  const std::array<unsigned, 3> for_lzf{4, 0x0105, static_cast<unsigned>(chunk_bytes)};
  check(compression.codec == "gzip" ? H5Pset_deflate(properties, level)
        : compression.codec == "zstd"
            ? H5Pset_filter(properties, zstd_filter, H5Z_FLAG_OPTIONAL, 1, &level)
            : H5Pset_filter(properties, lzf_filter, H5Z_FLAG_OPTIONAL, for_lzf.size(),
                            for_lzf.data()),
        preparing_dataset);
}

}  // namespace

Creation::Creation(const Shape& shape, Index itemsize, const StoreOptions& options)
    : space(simple_space(shape)),
      properties(timeless(H5P_DATASET_CREATE)),
      chunk(chunk_for(shape, itemsize, options)) {
  if (chunk.empty()) return;
  const int ndim = static_cast<int>(shape.size());
  check(H5Pset_chunk(properties, ndim, std::vector<hsize_t>(chunk.begin(), chunk.end()).data()),
        preparing_dataset);
  if (options.compression)
    add_filters(properties, *options.compression, element_count(chunk) * itemsize);
  if (!options.append) return;
  const std::vector<hsize_t> lengths(shape.begin(), shape.end());
  std::vector<hsize_t> limits = lengths;
  limits[0] = H5S_UNLIMITED;
  check(H5Sset_extent_simple(space, ndim, lengths.data(), limits.data()), preparing_dataset);
}

}  // namespace ndc::hdf5
