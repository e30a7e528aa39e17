#include "io/formats/raw/raw.h"

#include "engine/storage/file_array.h"
#include "io/store/replacement.h"

namespace ndc::io {

SourcePtr open_raw(const std::string& path, const FileDType& encoding, Index offset,
                   std::optional<Index> count, const IoScheduler& scheduler) {
  const FilePtr file = File::open_for_reading(path);
  if (!file->is_regular()) throw Error("cannot read {}: it is not a regular file", path);
  scheduler.require_same_file(*file);
  const Index bytes = file->size() - offset;
  const Index size = itemsize(encoding.dtype);
  if (bytes < 0)
    throw Error("offset {} is past the end of {}, which has {}", offset, path,
                counted(file->size(), "byte"));
  if (!count && bytes % size != 0) {
    throw Error("{} does not hold whole numbers of {}: after {} of them there {} left", path,
                encoding.dtype, bytes / size,
                (bytes % size == 1 ? "is " : "are ") + counted(bytes % size, "byte"))
        .hint("check the dtype and the offset, or say how many to read with count=");
  }
  const ArrayType type{encoding.dtype, {count.value_or(bytes / size)}};
  type.validate();
  return std::make_shared<FileSource>(FileExtent{file, offset, type, path, encoding.big_endian});
}

void write_raw(const Replacement& replacement, const Item& item, const StoreOptions& options) {
  const FilePtr& draft = replacement.draft();
  if (!item.numbers) throw Error("cannot save {}: raw binary holds only numbers", draft->name());
  const ArrayType& type = item.numbers->type;
  if (options.append && replacement.original()) replacement.copy_original();
  if (draft->size() % itemsize(type.dtype) != 0) {
    throw Error("cannot append {} to {}, whose {} are not whole numbers of that dtype", type.dtype,
                draft->name(), counted(draft->size(), "byte"));
  }
  FileSink sink({draft, draft->size(), type, draft->name()});
  item.numbers->fill(sink);
}

}  // namespace ndc::io
