#include "engine/storage/flat_source.h"

#include <algorithm>

#include "engine/base/profile.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/concurrent_reads.h"

namespace ndc {
namespace {

/// Up to about this size, reading through a gap is cheaper than another system call.
constexpr Index widest_gap_bytes = 4 * kibibyte;

/// Gaps in a zero-copy view are not copied, and cost only their mapping.
constexpr Index widest_viewed_gap_bytes = 16 * kibibyte;
constexpr Index longest_viewed_span_bytes = 2 * mebibyte;

/// The most elements, gaps included, that are read at once in order to gather from them.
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
  if (is_remote()) return read_remote_loops(pattern.loops, pattern.first, pattern.run, out);
  read_loops(pattern.loops, pattern.first, pattern.run, out);
}

void FlatSource::read_remote_loops(std::span<const FlatPattern::Loop> loops, Index first, Index run,
                                   std::byte* out) const {
  const Index size = itemsize(type().dtype);
  if (loops.empty() || loops[0].count * loops[0].stride <= 2 * longest_span)
    return void(read_loops(loops, first, run, out));
  Index inner_bytes = run * size;
  for (const FlatPattern::Loop& loop : loops.subspan(1)) inner_bytes *= loop.count;
  read_concurrently(loops[0].count, cost().fixed, [&](Index done, Index some) {
    const Index start = first + done * loops[0].stride;
    if (some == 1) return read_remote_loops(loops.subspan(1), start, run, out + done * inner_bytes);
    std::vector<FlatPattern::Loop> part(loops.begin(), loops.end());
    part[0].count = some;
    read_loops(part, start, run, out + done * inner_bytes);
  });
}

std::optional<ConstBox> FlatSource::try_view(const Region& region) const {
  // Every bool of a zero-copy view is checked, those in the gaps too.
  const Index sparsest = type().dtype == DType::boolean ? 2 : 16;
  const Index size = itemsize(type().dtype);
  const FlatPattern pattern(type().shape, layout().order, region);
  const Index count = element_count(shape_of(region));
  const Index span = pattern.span();
  // Long runs that lie far apart would be copied together anyway, and are as quick to read.
  if (span > sparsest * count || (span > 2 * count && pattern.run * size > 8 * kibibyte))
    return std::nullopt;
  const std::byte* const data = try_view_run(pattern.first, span);
  if (data == nullptr) return std::nullopt;
  count_event(Event::byte_read, count * size);
  Strides strides = dense_strides(type().shape, layout().order, size);
  for (std::size_t axis = 0; axis < region.size(); ++axis) strides[axis] *= region[axis].step;
  return ConstBox{data, std::move(strides)};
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
  const Index count = loops.front().count;
  const Index stride = loops.front().stride;
  Index done = 0;
  // Gathers from as many iterations of the slowest loop as fit in a span, until `bring` fails.
  const auto gather_from_spans = [&](Index span, const auto& bring) {
    Shape shape;
    Strides strides;
    for (const FlatPattern::Loop& loop : loops) {
      shape.push_back(loop.count);
      strides.push_back(loop.stride * size);
    }
    shape.push_back(run);
    strides.push_back(size);
    for (; done < count; done += shape[0]) {
      shape[0] = std::min(span / stride, count - done);
      const std::byte* data = bring(first + done * stride, (shape[0] - 1) * stride + inner_span);
      if (data == nullptr) return;
      copy_box(shape, size, {out, c_strides(shape, size)}, {data, strides});
      out += element_count(shape) * size;
    }
  };

  if (widest_gap * size <= widest_viewed_gap_bytes && stride * size <= longest_viewed_span_bytes) {
    gather_from_spans(longest_viewed_span_bytes / size, [&](Index start, Index length) {
      const std::byte* const data = try_view_run(start, length);
      if (data != nullptr) count_event(Event::byte_read, length * size);
      return data;
    });
  }
  if (done < count && widest_gap * size <= widest_gap_bytes && 2 * stride <= longest_span) {
    ScratchFrame frame;
    std::byte* const copy = frame.take(std::min(longest_span / stride, count) * stride * size);
    gather_from_spans(longest_span, [&](Index start, Index length) {
      read_run(start, length, copy);
      return copy;
    });
  }
  for (; done < count; ++done) out = read_loops(loops.subspan(1), first + done * stride, run, out);
  return out;
}

}  // namespace ndc
