#include "engine/core/file_array.h"

#include <utility>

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

void FileSource::read_run(Index first, Index count, std::byte* out) const {
  const Index size = itemsize(type().dtype);
  extent_.file->read_at(extent_.offset + first * size, std::span(out, count * size));
  Encoding{type().dtype, extent_.big_endian}.decode(out, count);
}

FileSink::FileSink(FileExtent extent) : extent_(std::move(extent)) {
  extent_.file->reserve(extent_.offset, extent_.type.nbytes());
}

void FileSink::write(const Region& region, const std::byte* data) {
  const Index size = itemsize(extent_.type.dtype);
  const FlatPattern pattern(extent_.type.shape, c_order(extent_.type.ndim()), region);
  Shape counts;
  for (const FlatPattern::Loop& loop : pattern.loops) counts.push_back(loop.count);
  Shape position(counts.size());
  do {
    Index first = pattern.first;
    for (std::size_t level = 0; level < counts.size(); ++level) {
      first += position[level] * pattern.loops[level].stride;
    }
    extent_.file->write_at(extent_.offset + first * size, std::span(data, pattern.run * size));
    data += pattern.run * size;
  } while (advance(position, counts));
}

}  // namespace ndc
