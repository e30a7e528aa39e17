#include "engine/backends/device/boxes.h"

#include "engine/base/interrupt.h"
#include "engine/plan/tiling.h"

namespace ndc::device {

Shape shrunk(Shape box, const Axes& order, const Shape& unit,
             const std::function<bool(const Shape&)>& fits) {
  for (const Shape& least : {unit, Shape(unit.size(), 1)}) {
    for (const int axis : order) {
      for (; box[axis] > least[axis]; box[axis] = round_up(ceil_div(box[axis], 2), least[axis]))
        if (fits(box)) return box;
    }
  }
  return box;
}

Region within(const Region& region, Region part) {
  for (std::size_t axis = 0; axis < part.size(); ++axis) {
    part[axis].start = region[axis].start + part[axis].start * region[axis].step;
    part[axis].step *= region[axis].step;
  }
  return part;
}

void for_each_box(const Shape& shape, const Shape& box, const Axes& order,
                  const std::function<void(const Region&)>& visit) {
  const plan::TileGrid grid(shape, {box, box}, order);
  for (Index number = 0; number < grid.tile_count(); ++number) {
    throw_if_interrupted();
    visit(grid.tile(number).value());
  }
}

}  // namespace ndc::device
