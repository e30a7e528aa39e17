#include "engine/exec/step_source.h"

#include <algorithm>
#include <utility>

#include "engine/base/interrupt.h"
#include "engine/base/text.h"
#include "engine/plan/tiling.h"
#include "engine/storage/box_copy.h"

namespace ndc::exec {
namespace {

Index covered_elements(const Halo& halo, const Region& region, const Shape& shape) {
  return element_count(shape_of(halo.around(region, shape)));
}

/// Two buffers of this length should fit in the second-level cache.
Index most_elements_for(const ArrayType& type, Halo halo, const Settings& settings) {
  halo.wraps = true;  // A tile away from the edges has all of its halo.
  return std::max(settings.tile_bytes * 3 / 8 / itemsize(type.dtype),
                  covered_elements(halo, whole_region(halo.grain_for(type)), type.shape));
}

/// A body's fixed cost includes that of the earlier step, whose buffers are not taken again.
ReadCost cost_of_steps(const Source& body, const Source* earlier, Index elements) {
  const Index earlier_bytes = earlier != nullptr ? earlier->cost().fixed : 0;
  const Index own = elements * (body.cost().per_element + 3 * itemsize(body.type().dtype));
  return {.fixed = std::max(earlier_bytes, own + body.cost().fixed - earlier_bytes),
          .cached = body.cost().cached};
}

/// The boxes of an array that a region stands for, which may go past the ends of its axes.
std::vector<Region> wrapped(const Region& region, const Shape& shape) {
  std::vector<Region> boxes{region};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Index start = (region[axis].start % shape[axis] + shape[axis]) % shape[axis];
    const Index inside = std::min(region[axis].count, shape[axis] - start);
    for (std::size_t number = boxes.size(); number-- > 0;) {
      boxes[number][axis] = {start, inside};
      if (inside == region[axis].count) continue;
      boxes.push_back(boxes[number]);
      boxes.back()[axis] = {0, region[axis].count - inside};
    }
  }
  return boxes;
}

}  // namespace

Region Halo::around(const Region& region, const Shape& shape) const {
  Region cover = whole_region(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Index first = region[axis].start;
    const Index last = region[axis].last();
    const bool is_cut = !wraps && first >= 0 && last < shape[axis];
    const Index start = is_cut ? std::max<Index>(first - before[axis], 0) : first - before[axis];
    const Index end =
        is_cut ? std::min(last + after[axis] + 1, shape[axis]) : last + after[axis] + 1;
    if (end - start < shape[axis]) cover[axis] = {start, end - start};
  }
  return cover;
}

Halo Halo::operator+(const Halo& other) const {
  Halo sum{before, after, wraps || other.wraps};
  for (std::size_t axis = 0; axis < before.size(); ++axis) {
    sum.before[axis] += other.before[axis];
    sum.after[axis] += other.after[axis];
  }
  return sum;
}

Shape Halo::grain_for(const ArrayType& type) const {
  Shape grain = Layout::dense(type, c_order(type.ndim())).grain;
  for (std::size_t axis = 0; axis < grain.size(); ++axis) {
    grain[axis] = std::clamp(plan::tile_to_halo * (before[axis] + after[axis]), grain[axis],
                             type.shape[axis]);
  }
  return grain;
}

/// Some boxes of a step. While one is `current_`, they stand in for the step on this thread.
struct StepSource::Computed {
  const StepSource* step;
  std::vector<std::pair<Region, ConstBox>> boxes = {};

  void read_with(const Source& body, const Region& region, const Box& out) const {
    struct Restore {
      const Computed* outer;
      ~Restore() { current_ = outer; }
    } const restore{std::exchange(current_, this)};
    read_into(body, region, out);
  }
};

thread_local const StepSource::Computed* StepSource::current_ = nullptr;

StepSource::StepSource(const SourcePtr& body, const std::shared_ptr<const StepSource>& earlier,
                       const Halo& halo, const Settings& settings)
    : StepSource(body, earlier, halo, earlier ? halo + earlier->total_halo() : halo, settings) {}

StepSource::StepSource(const SourcePtr& body, const std::shared_ptr<const StepSource>& earlier,
                       Halo halo, const Halo& total_halo, const Settings& settings)
    : Source(body->type(),
             {c_order(body->type().ndim()), total_halo.grain_for(body->type()),
              Shape(body->type().ndim(), 1)},
             cost_of_steps(*body, earlier.get(),
                           most_elements_for(body->type(), total_halo, settings))),
      body_(body),
      earlier_(earlier),
      halo_(std::move(halo)),
      total_halo_(total_halo),
      most_elements_(most_elements_for(type(), total_halo, settings)) {}

void StepSource::read(const Region& region, std::byte* out) const {
  read_strided(region, {out, c_strides(shape_of(region), itemsize(type().dtype))});
}

void StepSource::read_strided(const Region& region, const Box& out) const {
  const std::optional<ConstBox> known = try_view(region);
  known ? copy_box(shape_of(region), itemsize(type().dtype), out, *known) : fill(region, out);
}

std::optional<ConstBox> StepSource::try_view(const Region& region) const {
  if (current_ == nullptr || current_->step != this) return std::nullopt;
  for (const auto& [place, box] : current_->boxes) {
    if (!contains(place, region)) continue;
    Region part = region;
    for (std::size_t axis = 0; axis < part.size(); ++axis) part[axis].start -= place[axis].start;
    return box.select(part);
  }
  return std::nullopt;
}

std::string StepSource::describe() const {
  return formatted("{} of a stencil", counted(step_count(), "step"));
}

void StepSource::fill(const Region& region, const Box& out) const {
  const Index covered = covered_elements(total_halo_, region, type().shape);
  if (covered > most_elements_) {
    // Halve the side that is longest for its grain.
    const int axis = *std::ranges::max_element(layout().order, {}, [&](int next) {
      return static_cast<double>(region[next].last() - region[next].start) /
             static_cast<double>(layout().grain[next]);
    });
    const Index half = region[axis].count / 2;
    for (const Interval side : {Interval{0, half}, {half, region[axis].count - half}}) {
      Region part = whole_region(shape_of(region));
      part[axis] = side;
      fill(plan::within(region, part), out.select(part));
    }
    return;
  }
  throw_if_interrupted();
  if (!earlier_) return read_into(*body_, region, out);
  ScratchFrame frame;
  std::byte* const first = frame.take(covered * itemsize(type().dtype));
  std::byte* const second = frame.take(covered * itemsize(type().dtype));
  earlier_->compute(halo_.around(region, type().shape), first, second)
      .read_with(*body_, region, out);
}

/// The steps take turns with the two buffers.
StepSource::Computed StepSource::compute(const Region& cover, std::byte* own,
                                         std::byte* spare) const {
  const Computed before = earlier_
                              ? earlier_->compute(halo_.around(cover, type().shape), spare, own)
                              : Computed{nullptr};
  const Index size = itemsize(type().dtype);
  Computed result{this};
  for (Region& place : wrapped(cover, type().shape)) {
    const Shape shape = shape_of(place);
    const Box box{own, c_strides(shape, size)};
    before.read_with(*body_, place, box);
    result.boxes.emplace_back(std::move(place), ConstBox{box.data, box.strides});
    own += element_count(shape) * size;
  }
  return result;
}

}  // namespace ndc::exec
