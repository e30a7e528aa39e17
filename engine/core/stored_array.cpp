#include "engine/core/stored_array.h"

#include <utility>

#include "engine/core/box_copy.h"
#include "engine/core/error.h"

namespace ndc {

StoredArray::StoredArray(const ArrayType& type, std::string name, std::string_view in_memory_for)
    : Source(type, Layout::dense(type, c_order(type.ndim()))),
      name_(std::move(name)),
      in_memory_for_(in_memory_for) {}

std::shared_ptr<StoredArray> StoredArray::in_memory(const ArrayType& type) {
  auto array = std::make_shared<StoredArray>(type);
  array->memory_ = Buffer(type.nbytes());
  return array;
}

bool StoredArray::would_spill() const {
  // Scalars are not worth a file.
  return in_memory_for_.empty() && type().size() > 1 && !has_room_to_hold(type().nbytes());
}

void StoredArray::allocate(AllocatorPtr allocator) {
  if (!in_memory_for_.empty()) require_memory_for(in_memory_for_, type().nbytes());
  if (allocator || !would_spill()) {
    memory_ = Buffer(type().nbytes(), std::move(allocator));
    return;
  }
  try {
    const FileExtent extent{.file = File::create_spill(), .type = type(), .name = name_};
    spill_sink_ = std::make_unique<FileSink>(extent);
    spill_source_ = std::make_unique<FileSource>(extent);
    elsewhere_ = spill_sink_.get();
  } catch (Error& error) {
    throw error.hint("point TMPDIR at a folder with room, or raise --memory");
  }
}

void StoredArray::read(const Region& region, std::byte* out) const {
  if (spill_source_) return spill_source_->read(region, out);
  const Index size = itemsize(type().dtype);
  const Shape shape = shape_of(region);
  copy_box(shape, size, {out, c_strides(shape, size)},
           ConstBox{data(), c_strides(type().shape, size)}.select(region));
}

void StoredArray::write(const Region& region, const std::byte* data) {
  if (elsewhere_ != nullptr) return elsewhere_->write(region, data);
  const Index size = itemsize(type().dtype);
  const Shape shape = shape_of(region);
  copy_box(shape, size, Box{memory_.data(), c_strides(type().shape, size)}.select(region),
           {data, c_strides(shape, size)});
}

std::byte* StoredArray::place_for(const Region& region) {
  if (data() == nullptr) return nullptr;
  const Index size = itemsize(type().dtype);
  const Shape shape = shape_of(region);
  const Box place = Box{data(), c_strides(type().shape, size)}.select(region);
  return same_strides(shape, place.strides, c_strides(shape, size)) ? place.data : nullptr;
}

}  // namespace ndc
