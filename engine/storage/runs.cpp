#include "engine/storage/runs.h"

#include <algorithm>

#include "engine/base/interrupt.h"
#include "engine/base/task_scope.h"
#include "engine/storage/budget.h"
#include "engine/storage/task_queue.h"
#include "engine/types/element_types.h"

namespace ndc {

namespace {

/// The largest box that is a run from `first`, of at most `count` elements.
Region longest_box(const Shape& shape, Index first, Index count) {
  Region box(shape.size());
  bool growing = true;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    box[axis].start = first % shape[axis];
    first /= shape[axis];
    if (!growing) continue;
    box[axis].count = std::min(count, shape[axis] - box[axis].start);
    growing = box[axis].count == shape[axis];
    count /= shape[axis];
  }
  return box;
}

}  // namespace

void for_each_box(const Shape& shape, Index first, Index count,
                  const std::function<void(const Region&)>& visit) {
  for (const Index end = first + count; first < end;) {
    const Region box = longest_box(shape, first, end - first);
    visit(box);
    first += element_count(shape_of(box));
  }
}

void read_in_c_order(const Source& source, const Region& region, std::byte* out) {
  read_into(source, region, {out, c_strides(shape_of(region), itemsize(source.type().dtype))});
}

void read_run(const Source& source, Index first, Index count, std::byte* out) {
  for_each_box(source.type().shape, first, count, [&](const Region& box) {
    read_in_c_order(source, box, out);
    out += element_count(shape_of(box)) * itemsize(source.type().dtype);
  });
}

bool is_ordinary_real(DType dtype) {
  return is_integer(dtype) || dtype == DType::float32 || dtype == DType::float64;
}

std::vector<long double> read_exactly(const Source& source, Index first, Index count) {
  const DType dtype = source.type().dtype;
  return visit_type(
      OrdinaryReals{}, dtype == DType::boolean ? DType::uint8 : dtype, [&]<class T>() {
        std::vector<T> numbers(count);
        if (count > 0) read_run(source, first, count, reinterpret_cast<std::byte*>(numbers.data()));
        return std::vector<long double>(numbers.begin(), numbers.end());
      });
}

void write_run(Sink& sink, const ArrayType& type, Index first, Index count, const std::byte* data) {
  for_each_box(type.shape, first, count, [&](const Region& box) {
    sink.write(box, data);
    data += element_count(shape_of(box)) * itemsize(type.dtype);
  });
}

void for_each_run(Index total, Index bytes_per_item,
                  const std::function<void(Index, Index)>& visit) {
  const Index step = std::max<Index>(budget().run_bytes / std::max<Index>(bytes_per_item, 1), 1);
  const Index runs = ceil_div(total, step);
  const auto task = [&](Index run) {
    throw_if_interrupted();
    visit(run * step, std::min(step, total - run * step));
  };
  if (TaskScope::is_active()) {
    for (Index run = 0; run < runs; ++run) task(run);
    return;
  }
  const Index bytes = 4 * step * bytes_per_item;
  const Index free = budget().memory - buffer_bytes_in_use();
  TaskQueue queue(runs, 1, bytes + mebibyte, ChunkCache::Room::within(free, 1, bytes, mebibyte));
  queue.drain(task);
  queue.finish();
}

void copy_elements(const Source& source, Sink& sink) {
  const Index size = itemsize(source.type().dtype);
  for_each_run(source.type().size(), size + source.cost().per_element,
               [&](Index first, Index count) {
                 for_each_box(source.type().shape, first, count, [&](const Region& box) {
                   ScratchFrame frame;
                   std::byte* data = frame.take(element_count(shape_of(box)) * size);
                   read_in_c_order(source, box, data);
                   sink.write(box, data);
                 });
               });
}

SourcePtr with_axes(const SourcePtr& source, const Axes& axes) {
  const Layout& inner = source->layout();
  Layout layout{{}, permuted(inner.grain, axes), permuted(inner.chunk, axes)};
  for (const int axis : inner.order) {
    layout.order.push_back(
        static_cast<int>(std::find(axes.begin(), axes.end(), axis) - axes.begin()));
  }
  return function_source({source->type().dtype, permuted(source->type().shape, axes)},
                         std::move(layout), source->cost(), source->describe(),
                         [source, axes](const Region& region, std::byte* out) {
                           Region own(region.size());
                           for (std::size_t axis = 0; axis < axes.size(); ++axis) {
                             own[axes[axis]] = region[axis];
                           }
                           source->read(own, out);
                         });
}

}  // namespace ndc
