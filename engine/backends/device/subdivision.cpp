#include "engine/backends/device/subdivision.h"

#include <algorithm>

#include "engine/base/interrupt.h"
#include "engine/plan/tiling.h"

namespace ndc::device {

Shape shrunk(Shape box, const Axes& order, const Shape& unit,
             const std::function<double(const Shape&)>& fullness, bool keeps_order) {
  // Cutting along an axis that the largest operand lacks would only have it read more often.
  constexpr double worthwhile = 0.8;
  for (const Shape& least : {unit, Shape(unit.size(), 1)}) {
    while (true) {
      const double now = fullness(box);
      if (now <= 1) return box;
      std::vector<Shape> halves;
      for (const int axis : order)
        if (box[axis] > least[axis])
          halves.push_back(with_length(box, axis, round_up(ceil_div(box[axis], 2), least[axis])));
      if (halves.empty()) break;
      const auto first = std::ranges::find_if(halves, [&](const Shape& half) {
        return keeps_order || fullness(half) <= worthwhile * now;
      });
      box = first != halves.end() ? *first : *std::ranges::min_element(halves, {}, fullness);
    }
  }
  return box;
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
