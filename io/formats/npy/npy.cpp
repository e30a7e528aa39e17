#include "io/formats/npy/npy.h"

#include <algorithm>
#include <utility>

#include "engine/base/warnings.h"
#include "engine/storage/file_array.h"
#include "io/conventions/saving/appending.h"
#include "io/store/replacement.h"

namespace ndc::io {

namespace {

/// The file's first array, and where that ends.
std::pair<Member, Index> open_first_array(const FilePtr& file) {
  const NpyHeader header = npy_header_at(*file, 0, file->name());
  const FileExtent extent = header.extent(file, 0, file->name());
  return {header.open(std::make_shared<FileSource>(extent)), extent.offset + extent.type.nbytes()};
}

bool copy_for_more_rows(const Replacement& replacement, const ArrayType& row, Index bytes) {
  const File& original = *replacement.original();
  if (!is_npy(original)) return false;
  const NpyHeader old = npy_header_at(original, 0, original.name());
  const ArrayType type{old.element.dtype, old.shape};
  if (!old.element.is_plain() || old.element.big_endian || old.fortran_order ||
      !has_rows(type, row) || original.size() != old.size + type.nbytes())
    return false;
  const std::string header =
      npy_header(old.element, with_length(old.shape, 0, old.shape[0] + bytes / row.nbytes()));
  writing_to(replacement.draft(), 0)(header);
  replacement.draft()->copy_from(original, old.size, std::ssize(header), type.nbytes());
  return true;
}

}  // namespace

bool is_npy(const File& file) { return file.has_at(0, npy_signature); }

NpyHeader npy_header_at(const File& file, Index offset, const std::string& address) {
  offset += std::ssize(npy_signature);
  return NpyHeader::read(
      [&](Index count) { return file.bytes_at(std::exchange(offset, offset + count), count); },
      address);
}

Member open_npy_at(const FilePtr& file, Index offset, const std::string& address) {
  const NpyHeader header = npy_header_at(*file, offset, address);
  return header.open(std::make_shared<FileSource>(header.extent(file, offset, address)));
}

Error more_after_array(const std::string& name, bool is_another_array) {
  return Error("{} has {} after its first array, and only that one is read", name,
               is_another_array ? "further arrays" : "more bytes")
      .hint(
          "in Python, each call of numpy.load on the open file gives the next; numpy.savez keeps "
          "several in one file");
}

Member open_npy(const FilePtr& file, const ReadOptions& /*options*/) {
  const auto [member, end] = open_first_array(file);
  if (end < file->size()) warn(more_after_array(file->name(), file->has_at(end, npy_signature)));
  return member;
}

Index write_npy_at(const FilePtr& file, Index offset, const Item& item, PendingFills& fills) {
  if (!item.numbers) {
    const EmitBytes write = writing_to(file, offset);
    write_npy_stream(item, [&](std::string_view bytes) {
      write(bytes);
      offset += std::ssize(bytes);
    });
    return offset;
  }
  const ArrayType& type = item.numbers->type;
  const std::string header = npy_header(Element::number(type.dtype), type.shape);
  // Reserving would take longer than a small write, which finds a full disk just as soon.
  auto sink =
      std::make_unique<FileSink>(FileExtent{file, offset + std::ssize(header), type, file->name()},
                                 type.nbytes() > 64 * kibibyte);
  file->write_at(offset, std::as_bytes(std::span(header)));
  fills.add(*item.numbers, std::move(sink));
  return offset + std::ssize(header) + type.nbytes();
}

void write_npy(const Replacement& replacement, const Item& item, const StoreOptions& /*options*/) {
  PendingFills fills;
  write_npy_at(replacement.draft(), 0, item, fills);
  fills.finish();
}

std::optional<Appender> append_to_npy(const Replacement& replacement, const Item& item,
                                      const StoreOptions& options) {
  if (!is_npy(*replacement.original()))
    throw Error("cannot append to {}: it is not in .npy format", replacement.draft()->name());
  if (open_first_array(replacement.original()).second < replacement.original()->size())
    throw Error("cannot append to {}: what follows its first array would be lost",
                replacement.draft()->name());
  const Item longer = appended(open_npy(replacement.original(), {}), item);
  write_npy(replacement, longer, options);
  // Longer text would change the size of each element.
  if (!longer.numbers) return std::nullopt;
  return appender_of_numbers(longer.numbers->type, copy_for_more_rows);
}

}  // namespace ndc::io
