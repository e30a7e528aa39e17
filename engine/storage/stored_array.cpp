#include "engine/storage/stored_array.h"

#include <mutex>
#include <utility>

#include "engine/base/error.h"
#include "engine/storage/box_copy.h"

namespace ndc {
namespace {

class SpillFile final : public StoredArray::Backing {
 public:
  explicit SpillFile(const FileExtent& extent) : sink_(extent), source_(extent) {}

  void write(const Region& region, const std::byte* data) override { sink_.write(region, data); }
  void read(const Region& region, std::byte* out) const override { source_.read(region, out); }

 private:
  FileSink sink_;  ///< It comes first, as it gives the file the length that the source checks.
  FileSource source_;
};

}  // namespace

StoredArray::StoredArray(const ArrayType& type, std::string name, std::string_view in_memory_for)
    : Source(type, Layout::dense(type, c_order(type.ndim()))),
      name_(std::move(name)),
      in_memory_for_(in_memory_for) {}

std::shared_ptr<StoredArray> StoredArray::in_memory(const ArrayType& type) {
  auto array = std::make_shared<StoredArray>(type);
  array->memory_ = Buffer(type.nbytes());
  return array;
}

bool StoredArray::may_spill() const {
  // A file would take more memory than a scalar.
  return in_memory_for_.empty() && type().size() > 1;
}

bool StoredArray::would_spill() const { return may_spill() && !fits_in_memory(type().nbytes()); }

void StoredArray::allocate(AllocatorPtr allocator) {
  !allocator&& would_spill() ? allocate_spill_file() : allocate_in_memory(std::move(allocator));
}

void StoredArray::allocate_in_memory(AllocatorPtr allocator) {
  if (!in_memory_for_.empty()) require_memory_for(in_memory_for_, type().nbytes());
  memory_ = Buffer(type().nbytes(), std::move(allocator));
}

void StoredArray::allocate_spill_file() {
  try {
    use_backing(std::make_unique<SpillFile>(FileExtent{File::create_spill(), 0, type(), name_}));
  } catch (Error& error) {
    throw error.hint("point TMPDIR or --scratch at a folder with room, or raise --memory");
  }
}

void StoredArray::use_backing(std::unique_ptr<Backing> backing) {
  backing_ = std::move(backing);
  elsewhere_ = backing_.get();
}

void StoredArray::move_to_memory() {
  memory_ = Buffer(type().nbytes());
  backing_->read(whole_region(type().shape), data());
  use_backing(nullptr);
}

void StoredArray::read(const Region& region, std::byte* out) const {
  if (backing_) return backing_->read(region, out);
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

std::optional<Box> StoredArray::place_for(const Region& region) {
  if (data() == nullptr) return std::nullopt;
  return Box{data(), c_strides(type().shape, itemsize(type().dtype))}.select(region);
}

SourcePtr materialized_on_first_read(const ArrayType& type, std::string address,
                                     std::function<void(StoredArray&)> fill) {
  struct Elements {
    std::mutex mutex;
    std::unique_ptr<StoredArray> array;
  };
  const auto read = [type, fill = std::move(fill), elements = std::make_shared<Elements>()](
                        const Region& region, std::byte* out) {
    if (const std::lock_guard lock(elements->mutex); !elements->array) {
      auto array = std::make_unique<StoredArray>(type);
      array->allocate();
      fill(*array);
      elements->array = std::move(array);
    }
    elements->array->read(region, out);
  };
  return function_source(type, Layout::dense(type, c_order(type.ndim())), {}, std::move(address),
                         read);
}

}  // namespace ndc
