#include "engine/graph/windows.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "engine/base/text.h"
#include "engine/graph/faults.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/storage/box_copy.h"

namespace ndc::graph {
namespace {

class WindowSource final : public Source {
 public:
  WindowSource(const ArrayType& type, SourcePtr operand, int axis)
      : Source(type, layout_over(*operand), cost_over(*operand)),
        operand_(std::move(operand)),
        axis_(axis) {}

  void read(const Region& region, std::byte* out) const override {
    const Index size = itemsize(type().dtype);
    Box to{out, dense_strides(shape_of(region), layout().order, size)};
    // Windows that lie far apart are read one by one.
    const Index places = region[axis_].count;
    Region some = region;
    if (covered_by(region)[axis_].count > places * region.back().count) some[axis_].count = 1;
    for (Index done = 0; done < places; done += some[axis_].count) {
      ScratchFrame frame;
      copy_box(shape_of(some), size, to,
               as_windows(view_region(*operand_, covered_by(some), frame), some));
      some[axis_].start += some[axis_].step;
      to.data += to.strides[axis_];
    }
  }

  std::optional<ConstBox> try_view(const Region& region) const override {
    if (operand_->resident() == nullptr) return std::nullopt;
    ScratchFrame unused;
    return as_windows(view_region(*operand_, covered_by(region), unused), region);
  }

  std::string describe() const override {
    return formatted("windows({}, axis={})", operand_->describe(), axis_);
  }

 private:
  static Layout layout_over(const Source& operand) {
    Layout layout = operand.layout();
    layout.order.push_back(operand.type().ndim());
    layout.grain.push_back(1);
    layout.chunk.push_back(1);
    return layout;
  }

  static ReadCost cost_over(const Source& operand) {
    ReadCost cost = operand.cost();
    cost.per_element += itemsize(operand.type().dtype);
    return cost;
  }

  Region covered_by(Region region) const {
    const Interval window = region.back();
    Interval& along = region[axis_];
    const Index step = std::max<Index>(
        std::gcd(along.count > 1 ? along.step : 0, window.count > 1 ? window.step : 0), 1);
    const Index start = along.start + window.start;
    along = {start, (along.last() + window.last() - start) / step + 1, step};
    region.pop_back();
    return region;
  }

  /// `box` has what is covered_by() the region.
  ConstBox as_windows(ConstBox box, const Region& region) const {
    const Index step = covered_by(region)[axis_].step;
    box.strides.push_back(region.back().step / step * box.strides[axis_]);
    box.strides[axis_] *= region[axis_].step / step;
    return box;
  }

  SourcePtr operand_;
  int axis_;
};

/// No result depends on the region that it is read with.
class SlidingFold final : public Source {
 public:
  SlidingFold(const ArrayType& type, SourcePtr operand, int axis, const op::Map& combine,
              const Settings& settings)
      : Source(type, layout_over(*operand, type, axis), cost_over(*operand, type, axis, settings)),
        operand_(std::move(operand)),
        axis_(axis),
        length_(length_for(*operand_, type, axis)),
        most_elements_(most_elements(*operand_, type, axis, settings)),
        combine_(combine) {}

  void read(const Region& region, std::byte* out) const override {
    fill(region, {out, dense_strides(shape_of(region), layout().order, itemsize(type().dtype))});
  }

  std::string describe() const override {
    return formatted("sliding_{}({}, {}, axis={})", combine_.ufunc->info.name, operand_->describe(),
                     length_, axis_);
  }

 private:
  static constexpr Index buffers = 5;

  static Index length_for(const Source& operand, const ArrayType& type, int axis) {
    return operand.type().shape[axis] - type.shape[axis] + 1;
  }

  /// Of the operand, at once.
  static Index most_elements(const Source& operand, const ArrayType& type, int axis,
                             const Settings& settings) {
    return settings.tile_bytes / 4 / itemsize(type.dtype) + 2 * length_for(operand, type, axis);
  }

  static Layout layout_over(const Source& operand, const ArrayType& type, int axis) {
    Layout layout = operand.layout();
    layout.grain[axis] = std::max(layout.grain[axis], 2 * length_for(operand, type, axis));
    return layout;
  }

  static ReadCost cost_over(const Source& operand, const ArrayType& type, int axis,
                            const Settings& settings) {
    ReadCost cost = operand.cost();
    cost.fixed += (std::exchange(cost.per_element, 0) + buffers * itemsize(type.dtype)) *
                  std::min(most_elements(operand, type, axis, settings), operand.type().size());
    return cost;
  }

  void fill(const Region& region, const Box& out) const {
    Region covered = region;
    const Interval& along = region[axis_];
    covered[axis_] = {along.start, along.last() - along.start + length_};
    if (element_count(shape_of(covered)) <= most_elements_) return fold(region, covered, out);

    // Cutting along the windows repeats work, which matters once the halves are short.
    const auto can_cut = [&](int axis) {
      return region[axis].count > 1 && (axis != axis_ || covered[axis].count > 4 * length_);
    };
    const auto found = std::ranges::find_if(layout().order, can_cut);
    const int axis = found != layout().order.end() ? *found : axis_;
    Region half = region;
    half[axis].count /= 2;
    fill(half, out);
    const Box rest{out.data + half[axis].count * out.strides[axis], out.strides};
    half[axis] = {half[axis].last() + half[axis].step, region[axis].count - half[axis].count,
                  half[axis].step};
    fill(half, rest);
  }

  /// All of `covered` is shifted as one run. What that mixes from two of its rows is not used.
  void fold(const Region& region, const Region& covered, const Box& out) const {
    const Index size = itemsize(type().dtype);
    const Index count = element_count(shape_of(covered));
    Strides strides = dense_strides(shape_of(covered), layout().order, size);
    ScratchFrame frame;
    std::byte* const data = frame.take(count * size);
    operand_->read(covered, data);
    const std::byte* const totals =
        fold_windows(combine_, type().dtype, data, count, strides[axis_] / size, length_, frame);
    strides[axis_] *= region[axis_].step;
    copy_box(shape_of(region), size, out, {totals, strides});
  }

  SourcePtr operand_;
  int axis_;
  Index length_;
  Index most_elements_;
  op::Map combine_;
};

/// What `windows` slides over, if it is made by sliding_windows() and then by ufuncs with scalars.
/// Those are applied first.
NodePtr below_windows(const NodePtr& windows, int& axis) {
  if (const auto* derive = windows->as<op::Derive>(); derive != nullptr && derive->window_axis) {
    axis = *derive->window_axis;
    return windows->operands()[0];
  }
  const auto is_array = [](const NodePtr& operand) { return operand->ndim() > 0; };
  if (!windows->as<op::Map>() || std::ranges::count_if(windows->operands(), is_array) != 1)
    return nullptr;
  std::vector<NodePtr> operands = windows->operands();
  NodePtr& array = *std::ranges::find_if(operands, is_array);
  array = below_windows(array, axis);
  if (!array) return nullptr;
  ArrayType type{windows->dtype(), array->shape()};
  return make_node(std::move(type), windows->operation(), std::move(operands));
}

}  // namespace

NodePtr sliding_windows(const NodePtr& array, int axis, Index length) {
  const ArrayType type{
      array->dtype(),
      followed_by(with_length(array->shape(), axis, array->shape()[axis] - length + 1), {length})};
  const auto open = [=](const std::vector<SourcePtr>& sources, const Settings& /*settings*/) {
    return std::make_shared<WindowSource>(type, sources[0], axis);
  };
  return make_node(type, op::Derive{open, axis}, {array});
}

const std::byte* fold_windows(const op::Map& combine, DType dtype, std::byte* data, Index count,
                              Index stride, Index length, ScratchFrame& frame) {
  const Kernel kernel =
      combine.kernel_in(loop_with(*combine.ufunc, std::array{dtype, dtype}, dtype));
  const Index size = itemsize(dtype);
  const auto places = [&](Index width) { return count - (width - 1) * stride; };
  std::array<std::byte*, 2> runs{data, frame.take(count * size)};
  std::array<std::byte*, 2> totals{frame.take(count * size), frame.take(count * size)};
  const auto combine_into = [&](std::array<std::byte*, 2>& pair, Index shift, Index width) {
    const std::array<const std::byte*, 2> operands{pair[0], runs[0] + shift * stride * size};
    const Fault fault = kernel(operands.data(), pair[1], places(width));
    if (fault != Fault::none) combine.report(fault, dtype);
    std::swap(pair[0], pair[1]);
  };
  for (Index width = 1; width <= length; width *= 2) {
    if (width > 1) combine_into(runs, width / 2, width);
    if ((length & width) == 0) continue;
    const Index taken = length & (width - 1);
    taken > 0 ? combine_into(totals, taken, length)
              : void(std::memcpy(totals[0], runs[0], places(length) * size));
  }
  return totals[0];
}

NodePtr as_sliding_reduction(const Node& reduction) {
  // A shorter window, or a few, are as quick one by one. A longer one would take much memory.
  constexpr Index shortest = 3;
  constexpr Index longest = Index{1} << 18;
  constexpr Index fewest_places = 16;
  op::Reduce rest = *reduction.as<op::Reduce>();
  const bool is_sum = rest.reduction.kind == Reduction::Kind::sum;
  if (!is_sum && rest.reduction.kind != Reduction::Kind::fold) return nullptr;

  NodePtr array = reduction.operands()[0];
  const DType dtype = reduction.dtype();
  const Ufunc& ufunc = is_sum ? ufunc_named("add") : *rest.reduction.ufunc;
  op::Map combine = map_of(ufunc, loop_with(ufunc, std::array{dtype, dtype}, dtype), "sum");
  combine.is_checked &= is_sum && array->dtype() == dtype;

  std::vector<std::pair<int, Index>> windows;
  while (!rest.axes.empty() && rest.axes.back() == array->ndim() - 1) {
    int axis = 0;
    const Index length = array->shape().back();
    const NodePtr below = below_windows(array, axis);
    if (!below || length < shortest || length > longest || array->shape()[axis] < fewest_places ||
        contains(rest.axes, axis))
      break;
    windows.emplace_back(axis, length);
    array = below;
    rest.axes.pop_back();
  }
  if (windows.empty()) return nullptr;

  array = cast(array, dtype);
  for (const auto& [axis, length] : windows) {
    const ArrayType type{dtype,
                         with_length(array->shape(), axis, array->shape()[axis] - length + 1)};
    const auto open = [type, along = axis, combine](const std::vector<SourcePtr>& sources,
                                                    const Settings& settings) {
      return std::make_shared<SlidingFold>(type, sources[0], along, combine, settings);
    };
    array = make_node(type, op::Derive{open}, {array});
  }
  if (!rest.axes.empty()) {
    Shape kept = array->shape();
    for (const int axis : rest.axes) kept[axis] = 1;
    array = make_node({dtype, kept}, rest, {array});
  } else if (is_sum && is_inexact(dtype)) {
    array = array + 0.0;  // As NumPy's sum does, this drops the sign of a zero.
  }
  return reshape(array, reduction.shape());
}

}  // namespace ndc::graph
