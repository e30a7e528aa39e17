#include "engine/storage/stored_array.h"

#include <utility>

#include "engine/base/error.h"
#include "engine/parallel/ranks/job.h"
#include "engine/parallel/ranks/shared_file.h"
#include "engine/parallel/ranks/shared_sink.h"
#include "engine/storage/box_copy.h"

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

StoredArray::~StoredArray() = default;

bool StoredArray::may_spill() const {
  // Scalars are not worth a file.
  return in_memory_for_.empty() && type().size() > 1;
}

bool StoredArray::would_spill() const { return may_spill() && !fits_in_memory(type().nbytes()); }

bool StoredArray::would_share_a_file() const {
  // In memory, all of it would have to reach every rank.
  const Index bytes = type().nbytes();
  return may_spill() && (bytes > 64 * settings().tile_bytes || !fits_in_memory_on_all_ranks(bytes));
}

void StoredArray::allocate(AllocatorPtr allocator) {
  const bool spills = !allocator && would_spill();
  allocate(spills, std::move(allocator));
}

void StoredArray::allocate_alike(AllocatorPtr allocator) {
  const bool spills = !allocator && may_spill() && !fits_in_memory_on_all_ranks(type().nbytes());
  allocate(spills, std::move(allocator));
}

void StoredArray::allocate(bool spills, AllocatorPtr allocator) {
  if (!in_memory_for_.empty()) require_memory_for(in_memory_for_, type().nbytes());
  if (!spills) {
    memory_ = Buffer(type().nbytes(), std::move(allocator));
    return;
  }
  try {
    const FileExtent extent{.file = File::create_spill(), .type = type(), .name = name_};
    spill_sink_ = std::make_unique<FileSink>(extent);
    spill_source_ = std::make_unique<FileSource>(extent);
    elsewhere_ = spill_sink_.get();
  } catch (Error& error) {
    throw error.hint("point TMPDIR or --scratch at a folder with room, or raise --memory");
  }
}

void StoredArray::allocate_shared(AllocatorPtr allocator) {
  if (!is_collective()) return allocate(std::move(allocator));
  is_open_to_ranks_ = true;
  if (allocator || !would_share_a_file()) {
    allocate(false, std::move(allocator));
    std::fill_n(data(), memory_.size(), std::byte{0});
    return;
  }
  const std::string folder = settings().scratch_folder.empty() ? "." : settings().scratch_folder;
  try {
    together([&] {
      shared_file_ = std::make_unique<SharedFile>(folder, "a scratch file in " + folder);
      if (const FilePtr& file = shared_file_->writable())
        spill_sink_ = std::make_unique<FileSink>(FileExtent{file, 0, type(), name_});
      shared_sink_ = std::make_unique<SharedSink>(spill_sink_.get(), type().dtype);
    });
  } catch (Error& error) {
    throw error.hint("give --scratch a folder with room, which every rank sees");
  }
  elsewhere_ = shared_sink_.get();
}

void StoredArray::publish() {
  const bool was_open = std::exchange(is_open_to_ranks_, false);
  if (!shared_file_) {
    if (was_open) add_up({data(), static_cast<std::size_t>(memory_.size())});
    return;
  }
  if (was_open) std::exchange(shared_sink_, nullptr)->finish();
  elsewhere_ = spill_sink_.get();
  spill_source_ =
      std::make_unique<FileSource>(FileExtent{shared_file_->open_for_reading(), 0, type(), name_});
}

void StoredArray::leave_shared_file() {
  if (!fits_in_memory_on_all_ranks(type().nbytes())) return;
  memory_ = Buffer(type().nbytes());
  spill_source_->read(whole_region(type().shape), data());
  elsewhere_ = nullptr;
  spill_source_ = nullptr;
  spill_sink_ = nullptr;
  shared_file_ = nullptr;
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
