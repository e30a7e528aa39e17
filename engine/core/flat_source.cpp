#include "engine/core/flat_source.h"

#include <algorithm>

#include "engine/core/box_copy.h"
#include "engine/core/settings.h"

namespace ndc {
namespace {

/// Skipping a gap saves less than another call costs, up to about here.
constexpr Index widest_gap_bytes = 4 * kibibyte;

/// The most elements, gaps included, that are read at once in order to pick from them.
constexpr Index longest_span = 16 * kibibyte;

ReadCost with_spans(ReadCost cost, DType dtype) {
  cost.fixed += longest_span * (itemsize(dtype) + cost.per_element);
  return cost;
}

}  // namespace

FlatPattern::FlatPattern(const Shape& shape, const Axes& order, const Region& region) {
  const Strides strides = dense_strides(shape, order, 1);
  for (const int axis : order) {
    first += region[axis].start * strides[axis];
    if (region[axis].count > 1) {
      loops.push_back({region[axis].count, region[axis].step * strides[axis]});
    }
  }
  for (; !loops.empty() && loops.back().stride == run; loops.pop_back()) run *= loops.back().count;
}

Index FlatPattern::span() const {
  Index length = run;
  for (const Loop& loop : loops) length += (loop.count - 1) * loop.stride;
  return length;
}

FlatSource::FlatSource(const ArrayType& type, const Axes& order, ReadCost cost)
    : Source(type, Layout::dense(type, order), with_spans(cost, type.dtype)) {}

void FlatSource::read(const Region& region, std::byte* out) const {
  const FlatPattern pattern(type().shape, layout().order, region);
  read_loops(pattern.loops, pattern.first, pattern.run, out);
}

std::byte* FlatSource::read_loops(std::span<const FlatPattern::Loop> loops, Index first, Index run,
                                  std::byte* out) const {
  const Index size = itemsize(type().dtype);
  if (loops.empty()) {
    read_run(first, run, out);
    return out + run * size;
  }

  Index inner_span = run;
  Index widest_gap = loops.back().stride - run;
  for (std::size_t level = loops.size() - 1; level > 0; --level) {
    inner_span += (loops[level].count - 1) * loops[level].stride;
    widest_gap = std::max(widest_gap, loops[level - 1].stride - inner_span);
  }
  const auto [count, stride] = loops.front();
  const Index at_once = longest_span / stride;
  if (widest_gap * size > widest_gap_bytes || at_once < 2) {
    for (Index index = 0; index < count; ++index) {
      out = read_loops(loops.subspan(1), first + index * stride, run, out);
    }
    return out;
  }

  Shape shape;
  Strides strides;
  for (const FlatPattern::Loop& loop : loops) {
    shape.push_back(loop.count);
    strides.push_back(loop.stride * size);
  }
  shape.push_back(run);
  strides.push_back(size);
  ScratchFrame frame;
  std::byte* span = frame.take(std::min(at_once, count) * stride * size);
  for (Index done = 0; done < count; done += at_once) {
    shape[0] = std::min(at_once, count - done);
    read_run(first + done * stride, (shape[0] - 1) * stride + inner_span, span);
    copy_box(shape, size, {out, c_strides(shape, size)}, {span, strides});
    out += element_count(shape) * size;
  }
  return out;
}

}  // namespace ndc
