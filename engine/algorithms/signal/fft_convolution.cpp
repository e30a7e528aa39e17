#include "engine/algorithms/signal/fft_convolution.h"

#include <bit>
#include <limits>

#include "engine/algorithms/fourier/fourier.h"
#include "engine/base/error.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/graph/padding.h"
#include "engine/graph/reductions.h"
#include "engine/graph/views.h"
#include "engine/graph/windows.h"

namespace ndc::algorithms {
namespace {

/// The circular convolution, with `periods[i]` points along `axes[i]`.
NodePtr circular_convolution(const NodePtr& x, const NodePtr& weights, const Axes& axes,
                             const Shape& periods) {
  const bool is_real = !is_complex(x->dtype());
  const Index last = std::ssize(axes) - 1;
  const auto spectrum = [&](NodePtr array, bool is_lazy) {
    for (Index index = last; index >= 0; --index) {
      NodePtr rows = swap_axes(array, axes[index], -1);
      rows = zero_padded(rows, rows->ndim() - 1, 0, periods[index] - rows->length(-1));
      rows = is_real && index == last ? half_spectrum(rows, {.is_lazy = is_lazy})
                                      : fourier_transform(rows, {.is_lazy = is_lazy});
      array = swap_axes(rows, axes[index], -1);
    }
    return array;
  };
  NodePtr result = spectrum(x, last == 0) * spectrum(weights, false);
  for (Index index = 0; index <= last; ++index) {
    const Transform back{true, 1 / static_cast<double>(periods[index]), last == 0};
    const NodePtr rows = swap_axes(result, axes[index], -1);
    result = swap_axes(is_real && index == last ? from_half_spectrum(rows, periods[index], back)
                                                : fourier_transform(rows, back),
                       axes[index], -1);
  }
  return result;
}

/// Overlap-save along `axes.back()`, in blocks of `periods.back()`.
NodePtr overlap_save(const NodePtr& x, const NodePtr& weights, Axes axes, const Shape& periods) {
  const int axis = axes.back();
  const Index overlap = weights->length(axis) - 1;
  const Index hop = periods.back() - overlap;
  const Index length = round_up(x->length(axis) + overlap, hop);
  const NodePtr blocks =
      subscript_axis(sliding_windows(zero_padded(x, axis, overlap, length - x->length(axis)), axis,
                                     periods.back()),
                     axis, Slice{.step = hop});
  // One transform of the whole would spread a NaN or an infinity everywhere, so these do too.
  const NodePtr is_finite =
      reduce_all(each("isfinite", x), {Shape(axes.begin(), axes.end()), true});
  axes.back() = x->ndim();
  const NodePtr kept = slice_along(
      circular_convolution(blocks, swap_axes(expand_dims(weights, -1), axis, -1), axes, periods),
      -1, overlap);
  return where(is_finite,
               reshape(move_axis(kept, -1, axis + 1),
                       with_length(without_last(kept->shape()), axis, length)),
               std::numeric_limits<double>::quiet_NaN());
}

}  // namespace

NodePtr fft_convolution(NodePtr x, NodePtr weights, const Axes& axes) {
  constexpr Index shortest_block = 512;
  // Beyond this, the lengths of the transforms would not fit in 64 bits.
  constexpr Index largest = Index{1} << 56;
  if (std::max(x->size(), weights->size()) > largest)
    throw Error("these arrays are too large to convolve");
  const auto span_of = [&](const NodePtr& array) {
    return element_count(permuted(array->shape(), axes));
  };
  if (span_of(weights) > span_of(x)) std::swap(x, weights);
  const auto full_length = [&](int axis) { return x->length(axis) + weights->length(axis) - 1; };
  const auto block_for = [&](int axis) {
    const auto taps = static_cast<std::uint64_t>(weights->length(axis));
    return std::max(4 * static_cast<Index>(std::bit_ceil(taps)), shortest_block);
  };
  const auto blocks_along = [&](int axis) { return x->length(axis) / block_for(axis); };

  Axes order = axes;
  std::ranges::sort(order);
  const auto longest = std::ranges::max_element(order, {}, blocks_along);
  const bool is_in_blocks = blocks_along(*longest) >= 4;
  if (is_in_blocks) std::iter_swap(longest, order.end() - 1);
  Shape periods;
  for (const int axis : order)
    periods.push_back(2 * next_fast_length(ceil_div(full_length(axis), 2)));
  if (is_in_blocks) periods.back() = block_for(order.back());
  NodePtr result = is_in_blocks ? overlap_save(x, weights, order, periods)
                                : circular_convolution(x, weights, order, periods);
  for (const int axis : axes) result = slice_along(result, axis, 0, full_length(axis));
  return result;
}

}  // namespace ndc::algorithms
