#include "engine/backends/device/device_array.h"

#include <cstring>

#include "engine/backends/device/source/map_kernel.h"
#include "engine/backends/device/transfer.h"
#include "engine/storage/flat_source.h"

namespace ndc::device {
namespace {

class BoxSink final : public Sink {
 public:
  BoxSink(Device& device, DeviceBox box) : device_(device), box_(std::move(box)) {}

  Device& device() const { return device_; }
  const DeviceBox& box() const { return box_; }

  void write(const Region& region, const std::byte* data) override {
    device_.wait(upload_into(device_, box_.select(region), shape_of(region),
                             c_order(static_cast<int>(region.size())), data));
  }

 private:
  Device& device_;
  DeviceBox box_;
};

/// Reads what is asked for from the device, until a copy of it all on the host would be cheaper.
class Downloader final : public FlatSource {
 public:
  Downloader(Device& device, const ArrayType& type, MemoryPtr memory)
      : FlatSource(type, c_order(type.ndim())), device_(device), memory_(std::move(memory)) {}

  void drop_copy() {
    const std::lock_guard lock(mutex_);
    copy_ = Buffer();
    spent_ = 0;
  }

  std::string describe() const override { return device_.info().name; }

 private:
  void read_run(Index first, Index count, std::byte* out) const override {
    // About what could be copied in the time that it takes to start and await a copy.
    constexpr Index latency_bytes = 64 * kibibyte;
    const Index size = itemsize(type().dtype);
    const Index bytes = type().nbytes();
    std::unique_lock lock(mutex_);
    if (copy_.data() == nullptr) {
      // One pass in long runs never repays the copy.
      spent_ += std::max(count * size, latency_bytes);
      if (spent_ <= bytes + bytes / 4 + latency_bytes || !fits_in_memory(bytes))
        return fetch(first * size, count * size, out);
      Buffer all(bytes);
      fetch(0, bytes, all.data());
      copy_ = std::move(all);
    }
    lock.unlock();
    std::memcpy(out, copy_.data() + first * size, count * size);
  }

  void fetch(Index offset, Index bytes, std::byte* out) const {
    device_.wait(device_.download(*memory_, offset, {out, static_cast<std::size_t>(bytes)}));
  }

  Device& device_;
  MemoryPtr memory_;
  mutable std::mutex mutex_;
  mutable Buffer copy_;
  mutable Index spent_ = 0;
};

struct DeviceBacking final : StoredArray::Backing {
  BoxSink whole;
  Downloader reader;

  DeviceBacking(Device& device, const ArrayType& type, const DeviceBox& box)
      : whole(device, box), reader(device, type, box.memory) {}

  void read(const Region& region, std::byte* out) const override { reader.read(region, out); }
  void write(const Region& region, const std::byte* data) override {
    reader.drop_copy();
    whole.write(region, data);
  }
};

}  // namespace

bool allocate_on_device(Device& device, StoredArray& array) try {
  const ArrayType& type = array.type();
  if (!array.may_spill() || !device.has_room_to_keep(type.nbytes())) return false;
  array.use_backing(std::make_unique<DeviceBacking>(
      device, type, allocate_box(device, type, c_order(type.ndim()))));
  return true;
} catch (const OutOfMemory&) {
  return false;
}

const DeviceBox* box_of(const Source& source) {
  const StoredArray* const array = source.as_stored_array();
  const auto* backing = array != nullptr ? dynamic_cast<DeviceBacking*>(array->backing()) : nullptr;
  return backing != nullptr ? &backing->whole.box() : nullptr;
}

const DeviceBox* box_to_write(Sink& sink) {
  if (const auto* part = dynamic_cast<BoxSink*>(&sink)) return &part->box();
  // A whole array is written by kernels only once, before anything reads it.
  const auto* array = dynamic_cast<StoredArray*>(&sink);
  return array != nullptr ? box_of(*array) : nullptr;
}

std::unique_ptr<Sink> sink_for_part(StoredArray& array, const Region& region) {
  auto& backing = dynamic_cast<DeviceBacking&>(*array.backing());
  backing.reader.drop_copy();
  return std::make_unique<BoxSink>(backing.whole.device(), backing.whole.box().select(region));
}

}  // namespace ndc::device
