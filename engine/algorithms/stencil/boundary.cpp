#include "engine/algorithms/stencil/boundary.h"

#include <algorithm>

#include "engine/storage/box_copy.h"

namespace ndc::algorithms {
namespace {

/// The position on an axis of that length that any other stands for.
Index folded(Index position, Index length, Boundary boundary) {
  if (boundary == Boundary::nearest || length == 1)
    return std::clamp<Index>(position, 0, length - 1);
  const Index repeated = boundary == Boundary::reflect ? 1 : 0;
  const Index period = boundary == Boundary::wrap ? length : 2 * (length - 1 + repeated);
  const Index phase = (position % period + period) % period;
  return phase < length ? phase : period - repeated - phase;
}

/// What the positions from `first` stand for, as far as that goes in equal steps of at most 1.
Interval folded_run(Index first, Index end, Index length, Boundary boundary) {
  Interval run{folded(first, length, boundary)};
  const Index step = folded(first + 1, length, boundary) - run.start;
  if (std::abs(step) > 1) return run;
  run.step = step;
  while (first + run.count < end &&
         folded(first + run.count, length, boundary) == run.last() + step)
    ++run.count;
  return run;
}

}  // namespace

void read_extended(const Source& source, Boundary boundary, const std::byte* fill,
                   const Region& region, const Box& out) {
  const Shape& shape = source.type().shape;
  const Index size = itemsize(source.type().dtype);
  int axis = 0;
  while (axis < std::ssize(region) && region[axis].start >= 0 && region[axis].last() < shape[axis])
    ++axis;
  if (axis == std::ssize(region)) {
    const std::optional<ConstBox> view = source.try_view(region);
    return view ? copy_box(shape_of(region), size, out, *view) : read_into(source, region, out);
  }

  const Index begin = region[axis].start;
  const Index end = region[axis].last() + 1;
  const auto place_of = [&](Index position, Index step) {
    Box part{out.data + (position - begin) * out.strides[axis], out.strides};
    part.strides[axis] *= step;
    return part;
  };
  const auto read_part = [&](const Interval& positions, const Box& to) {
    Region part = region;
    part[axis] = positions;
    read_extended(source, boundary, fill, part, to);
  };
  const Index low = std::clamp<Index>(0, begin, end);
  const Index high = std::clamp(shape[axis], begin, end);
  if (low < high) read_part({low, high - low}, place_of(low, 1));
  for (auto [next, stop] : {std::pair(begin, low), std::pair(high, end)}) {
    while (next < stop) {
      Interval run = boundary == Boundary::constant ? Interval{0, stop - next}
                                                    : folded_run(next, stop, shape[axis], boundary);
      const Shape part = with_length(shape_of(region), axis, run.count);
      const Index least = std::min(run.start, run.last());
      if (boundary == Boundary::constant) {
        copy_box(part, size, place_of(next, 1), {fill, Strides(part.size(), 0)});
      } else if (least >= low && std::max(run.start, run.last()) < high) {
        const Box from = place_of(run.start, run.step);
        copy_box(part, size, place_of(next, 1), {from.data, from.strides});
      } else {
        if (run.step == 0) run = {run.start};
        read_part({least, run.count}, place_of(next + run.start - least, run.step));
      }
      next += run.count;
    }
  }
}

}  // namespace ndc::algorithms
