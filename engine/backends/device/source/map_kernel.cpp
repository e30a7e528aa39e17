#include "engine/backends/device/source/map_kernel.h"

#include <algorithm>
#include <bit>

#include "engine/base/text.h"

namespace ndc::device {

void launch_map(Device& device, const LoopBody& body, const Binding& binding, Index long_size) {
  Axes order = c_order(body.ndim);
  std::ranges::stable_sort(order, {}, [&](int axis) { return -binding.outputs[0].strides[axis]; });
  KernelText text(body, binding);
  const KernelText::Loops loops = text.add_loops(order);
  const std::span across = std::span(loops).last(loops.empty() ? 0 : 1);
  const std::span down = std::span(loops).first(loops.size() - across.size());
  const Index columns = KernelText::steps_of(across);
  const Index rows = KernelText::steps_of(down);

  // A light kernel keeps the memory busy only if each thread has several loads under way. Taking
  // them from consecutive rows also lets a stencil or a transpose find its neighbours in cache.
  constexpr Index least_heavy_work = 64;
  const Index items = rows * columns < long_size || body.work >= least_heavy_work ? 1 : 4;
  const bool takes_rows = rows >= 4 * items;
  const Index rows_each = takes_rows ? items : 1;
  const Index columns_each = takes_rows ? 1 : items;
  const auto width = static_cast<Index>(
      std::bit_ceil<std::uint64_t>(std::min<Index>(ceil_div(columns, columns_each), group_size)));
  const Index height = group_size / width;
  const Index groups_across = ceil_div(columns, width * columns_each);

  std::string stores;
  for (std::size_t output = 0; output < body.outputs.size(); ++output)
    stores += formatted("{} = {};\n", text.element(binding.outputs[output], true),
                        body.outputs[output].value);
  std::string statements =
      formatted("const int shift = {};\n", text.number(std::countr_zero<std::uint64_t>(width)));
  statements += formatted("const Index columns = {};\n", text.number(columns));
  statements += formatted("const Index rows = {};\n", down.empty() ? "1" : text.number(rows));
  statements +=
      formatted("const Index band = {};\n",
                down.empty() ? "0" : "(UnsignedIndex)GROUP / " + text.number(groups_across));
  statements += formatted("const Index strip = GROUP - band * {};\n", text.number(groups_across));
  // Items past the edge repeat the last one, since a branch would keep the loads apart.
  statements +=
      formatted(R"(const Index first_row = ((band << (8 - shift)) + (THREAD >> shift)) * {0};
const Index first_column = (strip << shift) * {1} + (THREAD & ((1 << shift) - 1));
if (first_row >= rows || first_column >= columns) return;
#pragma unroll
for (int item = 0; item < {0} * {1}; ++item) {{
const Index row = LESSER(first_row + item % {0}, rows - 1);
const Index column = LESSER(first_column + (item % {1} << shift), columns - 1);
)",
                rows_each, columns_each);
  statements += text.indices(down, "row");
  statements += text.indices(across, "column") + body.statements + stores + "}\n";
  text.launch(device, statements, groups_across * ceil_div(rows, height * rows_each));
}

DeviceBox allocate_box(Device& device, const ArrayType& type, const Axes& order) {
  return {device.allocate(type.nbytes()), type.dtype, 0, dense_strides(type.shape, order, 1)};
}

void copy(Device& device, const Shape& shape, const DeviceBox& to, const DeviceBox& from) {
  LoopBody body(to.dtype);
  body.ndim = static_cast<int>(shape.size());
  launch_map(device, body, {shape, {from}, {to}}, 64 * kibibyte);
}

DeviceBox densely(Device& device, const Shape& shape, const DeviceBox& box) {
  const Axes order = c_order(static_cast<int>(shape.size()));
  if (box.is_dense(shape, order)) return box;
  DeviceBox dense = allocate_box(device, {box.dtype, shape}, order);
  copy(device, shape, dense, box);
  return dense;
}

}  // namespace ndc::device
