#include "io/formats/hdf5/chunks.h"

#include "engine/base/profile.h"
#include "engine/base/task_scope.h"
#include "engine/storage/chunks/chunk_parts.h"
#include "engine/storage/chunks/chunked_source.h"
#include "io/formats/hdf5/filter_pipeline.h"
#include "io/formats/hdf5/remote_driver.h"

namespace ndc::io::hdf5 {
namespace {

ArrayType chunk_of(const ElementReader& reader) {
  return reader.element.stored_type(reader.dataset->chunk());
}

class ChunkedDataset final : public ChunkedSource {
 public:
  ChunkedDataset(const ElementReader& reader, const ArrayType& chunk)
      : ChunkedSource(reader.type(), chunk.shape, 2 * chunk.nbytes()),
        reader_(reader),
        codecs_(FilterPipeline(*reader.dataset).codecs()) {}

  std::string describe() const override { return reader_.dataset->address; }

 private:
  /// Outside a task, the caller may hold the library's lock.
  bool is_remote() const override {
    return TaskScope::is_active() && reader_.dataset->object->file()->is_remote();
  }

  void decode_chunk(const Shape& origin, std::byte* out) const override {
    if (codecs_ && reader_.part == reader_.dataset->type && decode_stored_chunk(origin, out))
      return;
    Region region = whole_region(chunk_extent(type().shape, chunk_shape(), origin));
    for (std::size_t axis = 0; axis < origin.size(); ++axis) region[axis].start = origin[axis];
    reader_.read(region, chunk_shape(), out);
  }

  /// Fetches the bytes under the lock and decodes them outside it. False for a chunk that was never
  /// written, or cannot be found: the library must then supply the fill value, or the error.
  bool decode_stored_chunk(const Shape& origin, std::byte* out) const {
    const Dataset& dataset = *reader_.dataset;
    const std::vector<hsize_t> offset(origin.begin(), origin.end());
    ScratchFrame frame;
    std::span<std::byte> data;
    std::uint32_t skipped = 0;
    std::optional<Index> remote_offset;
    {
      const Lock lock;
      // H5Dget_chunk_info would be quadratic over the dataset.
      hsize_t size = 0;
      if (H5Dget_chunk_storage_size(dataset.id(), offset.data(), &size) < 0 || size == 0)
        return false;
      if (size > static_cast<hsize_t>(dataset.object->file()->size()))
        throw Error("{} is damaged: a chunk claims to be larger than the file", dataset.address);
      std::byte* stored = frame.take(std::max(static_cast<Index>(size), chunk_bytes()));
      herr_t result = 0;
      remote_offset = locate_chunk([&] {
        result = H5Dread_chunk(dataset.id(), H5P_DEFAULT, offset.data(), &skipped, stored);
      });
      if (result < 0) return false;
      data = {stored, static_cast<std::size_t>(size)};
    }
    remote_offset ? dataset.object->file()->read_at(*remote_offset, data)
                  : count_event(Event::byte_read, std::ssize(data));
    dataset.object->file()->require_unchanged();
    if (!codecs_->decode(data, skipped, std::span(out, chunk_bytes()))) {
      throw Error("{} is damaged: the chunk at {} does not decode", dataset.address,
                  Shape(origin.begin(), origin.begin() + std::ssize(dataset.shape)));
    }
    reader_.decode(out, element_count(chunk_shape()));
    return true;
  }

  ElementReader reader_;
  std::optional<CodecPipeline> codecs_;
};

}  // namespace

bool is_best_read_by_chunk(const ElementReader& reader) {
  return H5Pget_nfilters(reader.dataset->creation()) > 0 ||
         chunk_of(reader).nbytes() <= 8 * mebibyte;
}

SourcePtr open_chunked(const ElementReader& reader) {
  return std::make_shared<ChunkedDataset>(reader, chunk_of(reader));
}

}  // namespace ndc::io::hdf5
