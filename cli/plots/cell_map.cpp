#include "cli/plots/cell_map.h"

#include <cmath>
#include <cstring>
#include <numeric>

#include "engine/base/error.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"

namespace ndc::cli {
namespace {

bool rises_strictly(const NodePtr& places) {
  return !exec::holds_anywhere(~less(slice_along(places, 0, 0, -1), slice_along(places, 0, 1)));
}

/// The outer edge of the first element.
double first_edge(const NodePtr& places) {
  const std::vector<Number> first = exec::read_numbers(slice_along(places, 0, 0, 2));
  return real_value(first.front()) + (real_value(first.front()) / 2 - real_value(first.back()) / 2);
}

/// Nothing unless the coordinates are numbers or times that rise or fall.
std::optional<Axis> axis_of_coordinates(const Picture::Scale& scale) {
  if (!scale.coordinates || is_text(scale.coordinates->dtype())) return std::nullopt;
  const NodePtr places = axis_places(scale.coordinates, scale.is_log);
  const NodePtr reversed = reversed_along(places, 0);
  const double first = first_edge(places);
  const double last = first_edge(reversed);
  if (!std::isfinite(first) || !std::isfinite(last) ||
      !rises_strictly(first < last ? places : reversed))
    return std::nullopt;
  return Axis::covering(std::min(first, last), std::max(first, last), scale.coordinates->dtype(),
                        scale.is_log);
}

}  // namespace

Axis image_axis(const Picture::Scale& scale, Index length) {
  if (std::optional<Axis> axis = axis_of_coordinates(scale)) return std::move(*axis);
  if (scale.is_log) {
    throw Error("a log axis of an image needs positive coordinates that rise or fall")
        .hint("for a log scale of colours, write norm='log'");
  }
  return {.low = -0.5,
          .high = static_cast<double>(length) - 0.5,
          .is_whole = true,
          .categories = scale.coordinates};
}

CellMap::CellMap(const Picture::Scale& scale, Index length, Index pixels)
    : axis_(image_axis(scale, length)), cell_of_pixel_(pixels) {
  if (scale.coordinates && !axis_.categories) {
    divide_by(axis_places(scale.coordinates, scale.is_log));
  } else {
    divide_evenly(length);
  }
  starts_.push_back(length);
}

void CellMap::divide_evenly(Index length) {
  const Index count = std::min(length, pixels());
  for (Index cell = 0; cell < count; ++cell)
    starts_.push_back(static_cast<Index>((Int128{cell} * length + count - 1) / count));
  for (Index pixel = 0; pixel < pixels(); ++pixel) cell_of_pixel_[pixel] = pixel * count / pixels();
}

void CellMap::divide_by(const NodePtr& places) {
  struct Occupied {
    Index pixel;
    Index cell;
    double low;  ///< The least and the greatest fraction of the axis among its elements.
    double high;
  };
  std::vector<Occupied> occupied;
  Index element = 0;
  exec::for_each_element(places, [&](const std::byte* data) {
    double place = 0;
    std::memcpy(&place, data, sizeof place);
    const double fraction = axis_.fraction(place);
    const Index pixel = axis_.part(place, pixels());
    if (occupied.empty() || occupied.back().pixel != pixel) {
      occupied.push_back({pixel, std::ssize(starts_), fraction, fraction});
      starts_.push_back(element);
    }
    occupied.back().low = std::min(occupied.back().low, fraction);
    occupied.back().high = std::max(occupied.back().high, fraction);
    ++element;
  });
  // A pixel without an element of its own shows the nearest.
  std::ranges::sort(occupied, {}, &Occupied::pixel);
  auto nearest = occupied.begin();
  for (Index pixel = 0; pixel < pixels(); ++pixel) {
    const double middle = (static_cast<double>(pixel) + 0.5) / static_cast<double>(pixels());
    if (const auto next = nearest + 1;
        next != occupied.end() && nearest->pixel < pixel &&
        (next->pixel == pixel || middle >= std::midpoint(nearest->high, next->low)))
      nearest = next;
    cell_of_pixel_[pixel] = nearest->cell;
  }
}

Index CellMap::cell_of_element(Index element) const {
  return std::ranges::upper_bound(starts_, element) - starts_.begin() - 1;
}

Index CellMap::smallest_cell() const {
  Index smallest = starts_.back();
  for (Index cell = 0; cell < cells(); ++cell)
    smallest = std::min(smallest, starts_[cell + 1] - starts_[cell]);
  return smallest;
}

}  // namespace ndc::cli
