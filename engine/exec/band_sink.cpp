#include "engine/exec/band_sink.h"

#include <algorithm>

#include "engine/base/interrupt.h"
#include "engine/plan/tiling.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/flat_source.h"
#include "engine/storage/runs.h"

namespace ndc::exec {
namespace {

/// One band fills while another is written.
Index slot_count(const Shape& shape, const Shape& band) {
  return std::min<Index>(tiles_to_cover(shape, band), 2);
}

}  // namespace

BandSink::BandSink(Sink& inner, ArrayType type, Shape band)
    : inner_(inner), type_(std::move(type)), band_(std::move(band)) {
  for (Index number = 0; number < slot_count(type_.shape, band_); ++number)
    slots_.push_back({Buffer(ArrayType{type_.dtype, band_}.nbytes()), number});
}

Index BandSink::memory_for(const ArrayType& type, const Shape& band) {
  return slot_count(type.shape, band) * ArrayType{type.dtype, band}.nbytes();
}

void BandSink::write(const Region& region, const std::byte* data) {
  Index number = 0;
  Region band = region;
  Region within = region;
  for (std::size_t axis = 0; axis < region.size(); ++axis) {
    const Index side = band_[axis];
    number = number * ceil_div(type_.shape[axis], side) + region[axis].start / side;
    within[axis].start %= side;
    band[axis].start -= within[axis].start;
    band[axis].count = std::min(side, type_.shape[axis] - band[axis].start);
  }
  Slot& slot = slots_[number % std::ssize(slots_)];
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [&] { return slot.band == number || is_abandoned_; });
  if (is_abandoned_) return;
  lock.unlock();

  const Index size = itemsize(type_.dtype);
  const Shape shape = shape_of(region);
  copy_box(shape, size, Box{slot.elements.data(), c_strides(shape_of(band), size)}.select(within),
           {data, c_strides(shape, size)});
  lock.lock();
  if ((slot.filled += element_count(shape)) < element_count(shape_of(band))) return;
  lock.unlock();

  pass_on(band, slot.elements.data());
  lock.lock();
  slot.filled = 0;
  slot.band += std::ssize(slots_);
  freed_.notify_all();
}

void BandSink::pass_on(const Region& band, const std::byte* data) {
  const Index size = itemsize(type_.dtype);
  const Index at_once = 16 * mebibyte / size;
  const FlatPattern pattern(type_.shape, c_order(type_.ndim()), band);
  pattern.for_each_start([&](Index first) {
    for (Index done = 0; done < pattern.run; done += at_once) {
      throw_if_interrupted();
      const Index count = std::min(at_once, pattern.run - done);
      write_run(inner_, type_, first + done, count, data);
      data += count * size;
    }
  });
}

void BandSink::abandon() {
  const std::lock_guard lock(mutex_);
  is_abandoned_ = true;
  freed_.notify_all();
}

}  // namespace ndc::exec
