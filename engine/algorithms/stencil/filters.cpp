#include "engine/algorithms/stencil/filters.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "engine/backends/cpu/kernel_set.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/windows.h"
#include "engine/storage/box_copy.h"

namespace ndc::algorithms {
namespace {

constexpr double negligible_weight = std::numeric_limits<double>::epsilon();
constexpr Index double_bytes = sizeof(double);

NodePtr filtered(const NodePtr& array, const Window& window, WindowKernel kernel, DType result) {
  const NodePtr roomy = promoted_for_fill(array, window);
  return windowed(roomy, window, fill_for(roomy, window), std::move(kernel), result);
}

WindowKernel sum_of_taps(const Window& window, std::span<const double> weights,
                         const Footprint& order, int symmetry) {
  std::vector<double> ordered;
  for (const Index position : order) ordered.push_back(weights[position]);
  const auto run = [=, shape = window.shape](const HaloTile& tile) {
    const std::vector<Index> offsets = tile.offsets_of(shape, order);
    const cpu::Taps taps{offsets.data(), ordered.data(), std::ssize(ordered), symmetry};
    tile.fill_by_runs(double_bytes, [&](Index first, Index count, std::byte* out) {
      cpu::kernels().sum_taps(reinterpret_cast<const double*>(tile.padded) + first, taps,
                              reinterpret_cast<double*>(out), count);
    });
  };
  return {"correlate", DType::float64, DType::float64, run};
}

WindowKernel sum_along_axis(const Window& window, std::span<const double> weights) {
  const Index count = std::ssize(weights);
  const auto mirrors = [&](double sign) {
    return count % 2 == 1 && std::equal(weights.begin(), weights.begin() + count / 2,
                                        weights.rbegin(), [&](double left, double right) {
                                          return std::abs(left - sign * right) <= negligible_weight;
                                        });
  };
  const int symmetry = mirrors(1) ? 1 : mirrors(-1) ? -1 : 0;
  Footprint order{symmetry != 0 ? count / 2 : count - 1};
  for (Index position = 0; position < order[0]; ++position) order.push_back(position);
  return sum_of_taps(window, weights, order, symmetry);
}

/// Folds the whole of a window that lies along one axis.
WindowKernel sliding_fold(std::string_view ufunc, const Shape& window, DType dtype) {
  const auto axis = std::ranges::max_element(window) - window.begin();
  const auto run = [=, combine = op::Map{&ufunc_named(ufunc)}](const HaloTile& tile) {
    ScratchFrame frame;
    const Index size = itemsize(dtype);
    const std::byte* const totals =
        fold_windows(combine, dtype, tile.padded, element_count(tile.padded_shape),
                     tile.strides[axis], window[axis], frame);
    copy_box(tile.shape, size, {tile.out, c_strides(tile.shape, size)},
             {totals, c_strides(tile.padded_shape, size)});
  };
  return {ufunc, dtype, dtype, run, 3 * itemsize(dtype)};
}

}  // namespace

NodePtr weighted_sums(const NodePtr& array, const Window& window, std::span<const double> weights,
                      DType result) {
  Footprint order;
  for (Index position = 0; position < std::ssize(weights); ++position) {
    if (!(std::abs(weights[position]) <= negligible_weight)) order.push_back(position);
  }
  return order.empty() ? zeros({result, array->shape()})
                       : filtered(array, window, sum_of_taps(window, weights, order, 0), result);
}

NodePtr weighted_sums_along(const NodePtr& array, const Window& window,
                            std::span<const double> weights, DType result) {
  return filtered(array, window, sum_along_axis(window, weights), result);
}

NodePtr window_means(const NodePtr& array, const Window& window, DType result) {
  constexpr Index longest_by_taps = 64;
  const Index length = element_count(window.shape);
  WindowKernel kernel = length <= longest_by_taps
                            ? sum_along_axis(window, std::vector<double>(length, 1))
                            : sliding_fold("add", window.shape, DType::float64);
  kernel.name = "mean";
  kernel.run = [sum = std::move(kernel.run),
                divisor = static_cast<double>(length)](const HaloTile& tile) {
    sum(tile);
    const std::span sums(reinterpret_cast<double*>(tile.out), element_count(tile.shape));
    for (double& total : sums) total /= divisor;
  };
  return filtered(array, window, std::move(kernel), result);
}

NodePtr window_extremes(const NodePtr& array, const Window& window, const Footprint& footprint,
                        std::string_view ufunc, DType result, std::vector<double> heights) {
  const DType dtype =
      heights.empty() ? computed_as(promoted_for_fill(array, window)->dtype()) : DType::float64;
  // Shorter windows are quicker tap by tap.
  constexpr Index shortest_to_slide = 8;
  const Index taps = std::ssize(footprint);
  if (heights.empty() && taps >= shortest_to_slide && taps == element_count(window.shape) &&
      taps == std::ranges::max(window.shape))
    return filtered(array, window, sliding_fold(ufunc, window.shape, dtype), result);

  const Kernel combine = loop_with(ufunc_named(ufunc), std::array{dtype, dtype}, dtype).kernel;
  const auto run = [=, shape = window.shape, heights = std::move(heights)](const HaloTile& tile) {
    const Index size = itemsize(dtype);
    const std::vector<Index> offsets = tile.offsets_of(shape, footprint);
    tile.fill_by_runs(size, [&](Index first, Index count, std::byte* out) {
      ScratchFrame frame;
      std::byte* const raised = frame.take(heights.empty() ? 0 : count * size);
      for (Index tap = 0; tap < taps; ++tap) {
        std::array<const std::byte*, 2> operands{tile.padded + (first + offsets[tap]) * size, out};
        if (!heights.empty()) {
          const auto* const x = reinterpret_cast<const double*>(operands[0]);
          std::transform(x, x + count, reinterpret_cast<double*>(raised),
                         [&](double value) { return value + heights[tap]; });
          operands[0] = raised;
        }
        tap == 0 ? void(std::memcpy(out, operands[0], count * size))
                 : void(combine(operands.data(), out, count));
      }
    });
  };
  return filtered(array, window, {ufunc, dtype, dtype, run, itemsize(dtype)}, result);
}

}  // namespace ndc::algorithms
