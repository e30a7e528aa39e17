#include "engine/core/file_array.h"

#include <utility>

#include "engine/core/file_mappings.h"
#include "engine/core/profile.h"
#include "engine/core/settings.h"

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

std::optional<ConstBox> FileSource::lend(const Region& region) const {
  constexpr Index sparsest = 16;
  const DType dtype = type().dtype;
  if (extent_.big_endian || extent_.offset % itemsize(real_part_of(dtype)) != 0)
    return std::nullopt;
  const Index size = itemsize(dtype);
  const FlatPattern pattern(type().shape, layout().order, region);
  const Index bytes = element_count(shape_of(region)) * size;
  const Index span = pattern.span() * size;
  // Long runs that lie far apart would be copied together anyway, and are as quick to read.
  if (span > sparsest * bytes || (span > 2 * bytes && pattern.run * size > 8 * kibibyte))
    return std::nullopt;
  const std::byte* data =
      FileMappings::lend(extent_.file, extent_.offset + pattern.first * size, span);
  if (data == nullptr || !Encoding{dtype}.is_native(data, pattern.span())) return std::nullopt;
  count_event(Event::byte_read, bytes);
  Strides strides = dense_strides(type().shape, layout().order, size);
  for (std::size_t axis = 0; axis < region.size(); ++axis) strides[axis] *= region[axis].step;
  return ConstBox{data, std::move(strides)};
}

void FileSource::read_run(Index first, Index count, std::byte* out) const {
  const Index size = itemsize(type().dtype);
  extent_.file->read_at(extent_.offset + first * size, std::span(out, count * size));
  Encoding{type().dtype, extent_.big_endian}.decode(out, count);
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
