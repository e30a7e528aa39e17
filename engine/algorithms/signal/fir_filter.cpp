#include "engine/algorithms/signal/fir_filter.h"

#include <algorithm>

#include "engine/algorithms/linalg/products.h"
#include "engine/algorithms/reading.h"
#include "engine/backends/cpu/kernel_set.h"
#include "engine/base/interrupt.h"
#include "engine/base/text.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/views.h"
#include "engine/plan/tiling.h"
#include "engine/storage/box_copy.h"
#include "engine/types/element_types.h"

namespace ndc::algorithms {
namespace {

/// One phase's weights, and the change of rate along the last axis.
struct FirShape {
  Shape extent;
  Index up = 1;
  Index down = 1;
};

/// Of float64 or uint64.
class FirSource final : public Source {
 public:
  FirSource(const ArrayType& type, const std::vector<SourcePtr>& operands, const FirShape& filter,
            const Settings& settings)
      : Source(type, layout_over(*operands[0], filter), cost_over(*operands[0], filter, settings)),
        x_(operands[0]),
        weights_(operands[1]),
        filter_(filter),
        settings_(settings) {}

  void read(const Region& region, std::byte* out) const override {
    fill(region, {out, dense_strides(shape_of(region), layout().order, size)});
  }

  std::string describe() const override {
    return formatted("correlate({}, {})", x_->describe(), weights_->describe());
  }

 private:
  static constexpr Index size = 8;

  /// Of `x`, at once.
  static Index most_elements(const FirShape& filter, const Settings& settings) {
    return settings.tile_bytes / size + 2 * element_count(filter.extent);
  }

  static Layout layout_over(const Source& x, const FirShape& filter) {
    Layout layout = x.layout();
    for (std::size_t axis = 0; axis < filter.extent.size(); ++axis)
      layout.grain[axis] =
          std::max(layout.grain[axis], plan::tile_to_halo * (filter.extent[axis] - 1));
    if (filter.up != filter.down) layout.chunk.back() = 1;
    return layout;
  }

  static ReadCost cost_over(const Source& x, const FirShape& filter, const Settings& settings) {
    const Index read = std::min(most_elements(filter, settings), x.type().size());
    return {2 * size, read * size + tile_reading_bytes(x, settings), x.cost().cached};
  }

  Region inputs_for(Region region) const {
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
      const bool is_last = axis + 1 == region.size();
      if (!is_last && filter_.extent[axis] == 1) continue;
      const auto input = [&](Index output) {
        return is_last ? output * filter_.down / filter_.up : output;
      };
      const Index start = input(region[axis].start);
      region[axis] = {start, input(region[axis].last()) - start + filter_.extent[axis]};
    }
    return region;
  }

  /// Bisects the region until its inputs fit, and it takes so little time that it can be cancelled.
  void fill(const Region& region, const Box& out) const {
    constexpr Index most_products = Index{1} << 27;
    constexpr Index fewest_outputs = 64;
    const Region inputs = inputs_for(region);
    const Index outputs = element_count(shape_of(region));
    if (element_count(shape_of(inputs)) <= most_elements(filter_, settings_) &&
        outputs <= std::max(most_products / element_count(filter_.extent), fewest_outputs))
      return compute(region, inputs, out);

    // The cut that repeats the least reading is across the most widths of the filter.
    const auto widths = [&](int axis) {
      return region[axis].count > 1 ? inputs[axis].count / filter_.extent[axis] : 0;
    };
    const int axis = *std::ranges::max_element(layout().order, {}, widths);
    const auto [start, count, step] = region[axis];
    for (const Interval& half : {Interval{0, count / 2}, Interval{count / 2, count - count / 2}}) {
      Region part = region;
      part[axis] = {start + half.start * step, half.count, step};
      fill(part, {out.data + half.start * out.strides[axis], out.strides});
    }
  }

  void compute(const Region& region, const Region& inputs, const Box& out) const {
    throw_if_interrupted();
    const Shape shape = shape_of(region);
    const Strides strides = c_strides(shape_of(inputs), size);
    ScratchFrame frame;
    std::byte* const x = frame.take(element_count(shape_of(inputs)) * size);
    std::byte* const terms = frame.take(shape.back() * size);
    const bool is_direct = out.strides.back() == size;
    const Box sums =
        is_direct ? out : Box{frame.take(element_count(shape) * size), c_strides(shape, size)};
    read_in_tiles(*x_, inputs, x, settings_);

    const Shape rows = without_last(shape);
    const Shape weight_rows = without_last(filter_.extent);
    Shape row(rows.size());
    Shape weight_row(rows.size());
    do {
      const std::byte* weights = weights_->resident();
      do {
        const std::byte* from = x;
        std::byte* to = sums.data;
        for (std::size_t axis = 0; axis < rows.size(); ++axis) {
          from += (row[axis] * region[axis].step / inputs[axis].step + weight_row[axis]) *
                  strides[axis];
          to += row[axis] * sums.strides[axis];
        }
        const bool is_first = weights == weights_->resident();
        correlate_row(from, weights, region.back(), is_first ? to : terms);
        if (!is_first) add_row(to, terms, shape.back());
        weights += filter_.extent.back() * size;
      } while (advance(weight_row, weight_rows));
    } while (advance(row, rows));
    if (!is_direct) copy_box(shape, size, out, {sums.data, sums.strides});
  }

  void correlate_row(const std::byte* x, const std::byte* weights, const Interval& wanted,
                     std::byte* out) const {
    if (wanted.step == 1 && filter_.up == 1 && filter_.down == 1)
      return cpu::kernels().correlate(type().dtype, x, weights, out, wanted.count,
                                      filter_.extent.back());
    visit_type(Types<double, std::uint64_t>{}, type().dtype, [&]<class T>() {
      correlate_apart(reinterpret_cast<const T*>(x), reinterpret_cast<const T*>(weights), wanted,
                      reinterpret_cast<T*>(out));
    });
  }

  /// For outputs whose inputs are not side by side. It adds in the kernel's order, and makes four
  /// sums at once to hide the latency of adding.
  template <class T>
  void correlate_apart(const T* x, const T* weights, const Interval& wanted, T* out) const {
    constexpr Index together = 4;
    const Index taps = filter_.extent.back();
    const Index first = wanted.start * filter_.down % filter_.up;
    for (Index done = 0; done < wanted.count; done += together) {
      std::array<const T*, together> inputs{};
      std::array<const T*, together> phases{};
      for (Index lane = 0; lane < together; ++lane) {
        const Index position =
            first + std::min(done + lane, wanted.count - 1) * wanted.step * filter_.down;
        inputs[lane] = x + position / filter_.up;
        phases[lane] = weights + position % filter_.up * taps;
      }
      std::array<T, together> sums{};
      for (Index tap = 0; tap < taps; ++tap) {
#pragma GCC unroll 4
        for (Index lane = 0; lane < together; ++lane)
          sums[lane] += inputs[lane][tap] * phases[lane][tap];
      }
      std::copy_n(sums.begin(), std::min(together, wanted.count - done), out + done);
    }
  }

  void add_row(std::byte* sums, const std::byte* terms, Index count) const {
    visit_type(Types<double, std::uint64_t>{}, type().dtype, [&]<class T>() {
      for (Index index = 0; index < count; ++index)
        reinterpret_cast<T*>(sums)[index] += reinterpret_cast<const T*>(terms)[index];
    });
  }

  SourcePtr x_;
  SourcePtr weights_;
  FirShape filter_;
  const Settings& settings_;
};

NodePtr fir_filtered(const NodePtr& x, const NodePtr& weights, const FirShape& filter,
                     const Shape& shape) {
  Shape halo = filter.extent;
  for (Index& width : halo) --width;
  const auto product = [&](const NodePtr& real_x, const NodePtr& real_weights) {
    const ArrayType type{real_x->dtype() == DType::float32 ? DType::float64 : real_x->dtype(),
                         shape};
    const auto open = [=](const std::vector<SourcePtr>& sources, const Settings& settings) {
      return std::make_shared<FirSource>(type, sources, filter, settings);
    };
    return make_node(
        type, op::Derive{open, {}, halo},
        {cast(real_x, type.dtype),
         materialized(cast(real_weights, type.dtype), {"the shorter operand of a convolution"})});
  };
  return in_any_dtype("convolve", product, x, weights, element_count(filter.extent));
}

}  // namespace

NodePtr sliding_products(const NodePtr& x, const NodePtr& weights) {
  const FirShape filter{with_ndim(weights, x->ndim())->shape()};
  Shape shape = x->shape();
  for (int axis = 0; axis < x->ndim(); ++axis) shape[axis] -= filter.extent[axis] - 1;
  return fir_filtered(x, flattened(weights), filter, shape);
}

NodePtr polyphase_products(const NodePtr& x, const NodePtr& bank, Index down, Index count) {
  const int last = x->ndim() - 1;
  return fir_filtered(
      x, flattened(bank),
      {with_length(Shape(x->ndim(), 1), last, bank->length(1)), bank->length(0), down},
      with_length(x->shape(), last, count));
}

}  // namespace ndc::algorithms
