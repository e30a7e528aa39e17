#include <algorithm>

#include "engine/storage/file_array.h"
#include "engine/storage/runs.h"
#include "io/formats/cdf/cdf.h"

namespace ndc::io::cdf {
namespace {

/// Reads elements as the file stores them.
void read_big_endian(const Source& source, Index first, Index count, std::byte* out) {
  read_run(source, first, count, out);
  FileDType{source.type().dtype, true}.decode(out, count);
}

void write_slab(const Source& source, Index first, Index count, const File& file, Index offset) {
  const Index size = itemsize(source.type().dtype);
  if (const FileExtent* extent = source.file_extent(); extent != nullptr && extent->big_endian) {
    file.copy_from(*extent->file, extent->offset + first * size, offset, count * size);
    return extent->file->require_unchanged();
  }
  for_each_run(count, size, [&](Index done, Index some) {
    ScratchFrame frame;
    const std::span bytes(frame.take(some * size), some * size);
    read_big_endian(source, first + done, some, bytes.data());
    file.write_at(offset + done * size, bytes);
  });
}

using Placed = std::vector<std::pair<const Source*, Index>>;

/// Puts many records together before each write.
void write_short_records(const Placed& variables, Index records, Index stride, const File& file) {
  const Index start = variables[0].second;
  for_each_run(records, 2 * stride, [&](Index first, Index count) {
    ScratchFrame frame;
    const std::span bytes(frame.take(count * stride), count * stride);
    std::byte* const slabs = frame.take(count * stride);
    std::ranges::fill(bytes, std::byte{0});
    for (const auto& [source, offset] : variables) {
      const Index length = source->type().size() / records;
      const Index slab = length * itemsize(source->type().dtype);
      read_big_endian(*source, first * length, count * length, slabs);
      for (Index record = 0; record < count; ++record)
        std::copy_n(slabs + record * slab, slab, &bytes[record * stride + offset - start]);
    }
    file.write_at(start + first * stride, bytes);
  });
}

}  // namespace

void write_contents(const Contents& contents, const File& empty) {
  const auto [header, offsets] = header_for(contents, empty.name());
  const Index stride = contents.record_bytes();
  Placed with_records;
  Index end = std::ssize(header);
  empty.write_at(0, bytes_of(header));
  for (std::size_t index = 0; index < offsets.size(); ++index) {
    const Variable& variable = contents.variables[index];
    const ArrayType& type = variable.stored->type();
    if (contents.has_records(variable)) {
      with_records.emplace_back(variable.stored.get(), offsets[index]);
      continue;
    }
    write_slab(*variable.stored, 0, type.size(), empty, offsets[index]);
    end = offsets[index] + round_up(type.nbytes(), 4);
  }
  const Index records = with_records.empty() ? 0 : with_records[0].first->type().shape[0];
  if (records > 0 && stride <= mebibyte) write_short_records(with_records, records, stride, empty);
  for (Index record = 0; record < records && stride > mebibyte; ++record) {
    for (const auto& [source, offset] : with_records) {
      const Index length = source->type().size() / records;
      write_slab(*source, record * length, length, empty, offset + record * stride);
    }
  }
  // The last padding may not have been written.
  if (empty.size() < end + records * stride) empty.truncate(end + records * stride);
}

}  // namespace ndc::io::cdf
