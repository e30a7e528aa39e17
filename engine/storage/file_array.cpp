#include "engine/storage/file_array.h"

#include <utility>

#include "engine/storage/file_mappings.h"

namespace ndc {

Error truncated_array(const FileExtent& extent, Index bytes_present) {
  return Error("{} is truncated: {} {} takes {} bytes, and only {} are there", extent.name,
               extent.type.dtype, extent.type.shape, extent.type.nbytes(),
               std::max<Index>(bytes_present, 0));
}

FileSource::FileSource(FileExtent extent)
    : FlatSource(extent.type, extent.order()), extent_(std::move(extent)) {
  const Index present = extent_.file->size() - extent_.offset;
  if (present < type().nbytes()) throw truncated_array(extent_, present);
}

void FileSource::read(const Region& region, std::byte* out) const {
  FlatSource::read(region, out);
  extent_.file->require_unchanged();
}

const std::byte* FileSource::try_view_run(Index first, Index count) const {
  const DType dtype = type().dtype;
  if (extent_.big_endian || extent_.offset % itemsize(real_part_of(dtype)) != 0) return nullptr;
  const Index size = itemsize(dtype);
  const std::byte* data =
      FileMappings::try_view(extent_.file, extent_.offset + first * size, count * size);
  return data != nullptr && FileDType{dtype}.is_native(data, count) ? data : nullptr;
}

void FileSource::read_run(Index first, Index count, std::byte* out) const {
  const Index size = itemsize(type().dtype);
  extent_.file->read_at(extent_.offset + first * size, std::span(out, count * size));
  FileDType{type().dtype, extent_.big_endian}.decode(out, count);
}

FileSink::FileSink(FileExtent extent, bool reserves) : extent_(std::move(extent)) {
  if (reserves) extent_.file->reserve(extent_.offset, extent_.type.nbytes());
}

void FileSink::write(const Region& region, const std::byte* data) {
  const Index size = itemsize(extent_.type.dtype);
  const FlatPattern pattern(extent_.type.shape, c_order(extent_.type.ndim()), region);
  pattern.for_each_start([&](Index first) {
    extent_.file->write_at(extent_.offset + first * size, std::span(data, pattern.run * size));
    data += pattern.run * size;
  });
}

}  // namespace ndc
