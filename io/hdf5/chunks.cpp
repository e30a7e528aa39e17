#include "io/hdf5/chunks.h"

#include <algorithm>
#include <array>
#include <optional>

#include "engine/core/chunked_source.h"
#include "engine/core/settings.h"
#include "io/hdf5/filters.h"

namespace ndc::hdf5 {
namespace {

ArrayType chunk_of(const Dataset& dataset) {
  std::vector<hsize_t> lengths(dataset.type.ndim());
  const int ndim = check(H5Pget_chunk(dataset.creation, dataset.type.ndim(), lengths.data()),
                         "read " + dataset.address);
  ArrayType chunk{dataset.type.dtype, Shape(lengths.begin(), lengths.end())};
  chunk.validate();
  if (ndim != dataset.type.ndim() || chunk.size() == 0) {
    throw Error("{} is damaged: its chunks do not match its shape", dataset.address);
  }
  return chunk;
}

/// The filters in the order in which they were applied, or nothing if the library must undo them.
std::optional<std::vector<const Filter*>> own_pipeline(const Dataset& dataset) {
  const std::string action = "read " + dataset.address;
  unsigned options = 0;
  check(H5Pget_chunk_opts(dataset.creation, &options), action);
  bool ours = options == 0;  // Otherwise edge chunks skip filters without saying so.
  std::vector<const Filter*> pipeline;
  for (int index = 0; index < check(H5Pget_nfilters(dataset.creation), action); ++index) {
    std::array<char, 64> name{};
    unsigned parameter = 0;
    std::size_t parameter_count = 1;
    const H5Z_filter_t id = check(H5Pget_filter2(dataset.creation, index, nullptr, &parameter_count,
                                                 &parameter, name.size() - 1, name.data(), nullptr),
                                  action);
    pipeline.push_back(find_filter(id));
    if (pipeline.back() == nullptr && H5Zfilter_avail(id) <= 0) {
      throw Error("{} needs the HDF5 filter {} ({}), which is not installed", dataset.address, id,
                  name[0] != '\0' ? name.data() : "unnamed")
          .hint("point HDF5_PLUGIN_PATH at a plugin for it");
    }
    // Ours expect every step but compression to have a chunk's exact size.
    const bool after_compression = index > 0 && id != H5Z_FILTER_DEFLATE;
    const bool odd_shuffle = id == H5Z_FILTER_SHUFFLE && parameter != itemsize(dataset.type.dtype);
    ours = ours && pipeline.back() != nullptr && !after_compression && !odd_shuffle &&
           (index == 0 || pipeline[index - 1]->id == H5Z_FILTER_SHUFFLE);
  }
  return ours ? std::optional(pipeline) : std::nullopt;
}

class ChunkedDataset final : public ChunkedSource {
 public:
  ChunkedDataset(Dataset dataset, const ArrayType& chunk)
      : ChunkedSource(dataset.type, chunk.shape, 2 * chunk.nbytes()),
        dataset_(std::move(dataset)),
        pipeline_(own_pipeline(dataset_)) {}

  std::string describe() const override { return dataset_.address; }

 private:
  void decode_chunk(const Shape& origin, std::byte* out) const override {
    if (pipeline_ && decode_stored_chunk(origin, out)) return;
    Region region;
    for (std::size_t axis = 0; axis < origin.size(); ++axis) {
      const Index left = type().shape[axis] - origin[axis];
      region.push_back({origin[axis], std::min(chunk_shape()[axis], left)});
    }
    dataset_.read(region, chunk_shape(), out);
  }

  /// Fetches the bytes under the lock and decodes them outside it. False for a chunk that was never
  /// written, or cannot be found: the library knows the fill value, or the reason.
  bool decode_stored_chunk(const Shape& origin, std::byte* out) const {
    const std::vector<hsize_t> offset(origin.begin(), origin.end());
    ScratchFrame frame;
    std::span<const std::byte> data;
    std::uint32_t skipped = 0;
    {
      const Lock lock;
      // H5Dget_chunk_info would be quadratic over the dataset.
      hsize_t size = 0;
      if (H5Dget_chunk_storage_size(dataset_.id, offset.data(), &size) < 0 || size == 0)
        return false;
      std::byte* stored = frame.take(std::max(static_cast<Index>(size), chunk_bytes()));
      if (H5Dread_chunk(dataset_.id, H5P_DEFAULT, offset.data(), &skipped, stored) < 0)
        return false;
      data = {stored, static_cast<std::size_t>(size)};
    }

    dataset_.file->require_unchanged();

    std::vector<const Filter*> steps;
    for (std::size_t index = pipeline_->size(); index-- > 0;) {
      if ((skipped >> index & 1) == 0) steps.push_back((*pipeline_)[index]);
    }
    if (steps.empty()) steps.push_back(find_filter(H5Z_FILTER_NONE));
    for (const Filter* const& step : steps) {
      const std::span result(&step == &steps.back() ? out : frame.take(chunk_bytes()),
                             chunk_bytes());
      if (!step->undo(data, result, itemsize(type().dtype))) {
        throw Error("{} is damaged: the chunk at {} does not decode", dataset_.address, origin);
      }
      data = result;
    }
    dataset_.encoding.decode(out, element_count(chunk_shape()));
    return true;
  }

  Dataset dataset_;
  std::optional<std::vector<const Filter*>> pipeline_;
};

}  // namespace

bool is_best_read_by_chunk(const Dataset& dataset) {
  return H5Pget_nfilters(dataset.creation) > 0 || chunk_of(dataset).nbytes() <= 8 * mebibyte;
}

SourcePtr open_chunked(Dataset dataset) {
  const ArrayType chunk = chunk_of(dataset);
  return std::make_shared<ChunkedDataset>(std::move(dataset), chunk);
}

}  // namespace ndc::hdf5
