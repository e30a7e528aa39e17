#include "engine/algorithms/gather/gather.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "engine/algorithms/gather/partitioned_gather.h"
#include "engine/algorithms/reading.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/runs.h"

namespace ndc::algorithms {
namespace {

/// A box that is read in order to take elements from it has at most this many times the elements of
/// the region that is being filled, or else small_box().
constexpr Index box_factor = 4;
/// About the elements that cost as much as one more read.
constexpr Index elements_per_read = 1024;
/// Positions that serve so many elements each are stored first, as they may be slow to compute.
constexpr Index many_uses = 8;

Index small_box(const Source& base) {
  return std::clamp<Index>(mebibyte / reading_bytes_per_element(base), 1, 64 * kibibyte);
}

/// One read of a region of the result.
class GatherReader {
 public:
  GatherReader(const Indices& indices, std::span<const SourcePtr> sources, const Region& region,
               std::byte* out)
      : indices_(indices),
        base_(*sources[0]),
        kept_axes_(other_axes(indices.axes, base_.type().ndim())),
        box_(whole_region(base_.type().shape)),
        out_(out) {
    const auto first = region.begin() + indices.place;
    const Region selection(first, first + sources[1]->type().ndim());
    for (int kept = 0; kept < std::ssize(kept_axes_); ++kept)
      box_[kept_axes_[kept]] = region[kept < indices.place ? kept : kept + selection.size()];
    count_ = element_count(shape_of(selection));
    slice_ = element_count(shape_of(region)) / count_;
    for (const SourcePtr& source : sources.subspan(1)) {
      positions_.push_back(take_indices());
      read_in_c_order(*source, selection, reinterpret_cast<std::byte*>(positions_.back()));
    }
    offsets_ = take_indices();
  }

  void run() {
    const std::span<Index> all(take_indices(), count_);
    std::iota(all.begin(), all.end(), 0);
    base_.resident() != nullptr ? copy(all) : bisect(all);
  }

 private:
  Index* take_indices() {
    return reinterpret_cast<Index*>(frame_.take(count_ * Index{sizeof(Index)}));
  }

  /// Halves the box around some indices until it is worth reading whole.
  void bisect(std::span<Index> chosen) {
    Index volume = slice_;
    for (std::size_t index = 0; index < indices_.axes.size(); ++index) {
      const auto [low, high] = extremes_at(positions_[index], chosen);
      box_[indices_.axes[index]] = {low, high - low + 1};
      volume *= high - low + 1;
    }
    if (chosen.size() == 1 && slice_ >= elements_per_read && indices_.place == 0)
      return read_in_c_order(base_, box_, out_ + chosen[0] * slice_ * itemsize(base_.type().dtype));
    const Index worthwhile = std::ssize(chosen) * std::max(box_factor * slice_, elements_per_read);
    if (volume <= std::min(worthwhile, std::max(box_factor * slice_ * count_, small_box(base_))))
      return copy(chosen);

    const Axes& order = base_.layout().order;
    const int axis = *std::find_if(order.begin(), order.end(), [&](int next) {
      return contains(indices_.axes, next) && box_[next].count > 1;
    });
    const Index* positions =
        positions_[std::find(indices_.axes.begin(), indices_.axes.end(), axis) -
                   indices_.axes.begin()];
    const Index middle = box_[axis].start + box_[axis].count / 2;
    const auto later = std::partition(chosen.begin(), chosen.end(),
                                      [&](Index entry) { return positions[entry] < middle; });
    bisect({chosen.begin(), later});
    bisect({later, chosen.end()});
  }

  void copy(std::span<const Index> chosen) {
    ScratchFrame frame;
    const ConstBox from = view_region(base_, box_, frame);
    std::fill_n(offsets_, chosen.size(), 0);
    for (std::size_t index = 0; index < indices_.axes.size(); ++index) {
      const Index start = box_[indices_.axes[index]].start;
      const Index stride = from.strides[indices_.axes[index]];
      for (std::size_t next = 0; next < chosen.size(); ++next)
        offsets_[next] += (positions_[index][chosen[next]] - start) * stride;
    }

    const Axes before(kept_axes_.begin(), kept_axes_.begin() + indices_.place);
    const Axes after(kept_axes_.begin() + indices_.place, kept_axes_.end());
    const Shape rows = permuted(shape_of(box_), before);
    const Shape cell = permuted(shape_of(box_), after);
    const Index size = itemsize(base_.type().dtype);
    const Index cell_bytes = element_count(cell) * size;
    const BoxCopy copy_cell(cell, size, c_strides(cell, size), permuted(from.strides, after));
    Shape row(rows.size());
    std::byte* out = out_;
    do {
      const std::byte* data = from.data;
      for (std::size_t index = 0; index < row.size(); ++index)
        data += row[index] * from.strides[before[index]];
      if (cell_bytes == size) {
        visit_itemsize(base_.type().dtype, [&]<Index Size>() {
          for (std::size_t next = 0; next < chosen.size(); ++next)
            std::memcpy(out + chosen[next] * Size, data + offsets_[next], Size);
        });
      } else {
        for (std::size_t next = 0; next < chosen.size(); ++next)
          copy_cell(out + chosen[next] * cell_bytes, data + offsets_[next]);
      }
      out += count_ * cell_bytes;
    } while (advance(row, rows));
  }

  const Indices& indices_;
  const Source& base_;
  Axes kept_axes_;
  Region box_;  ///< Of the base.
  std::byte* out_;
  ScratchFrame frame_;
  Index count_ = 0;  ///< Indices in the region.
  Index slice_ = 0;  ///< Elements of the region for each index.
  std::vector<Index*> positions_;
  Index* offsets_ = nullptr;
};

class GatheredSource final : public Source {
 public:
  GatheredSource(const ArrayType& type, Layout layout, ReadCost cost, Indices indices,
                 std::vector<SourcePtr> sources)
      : Source(type, std::move(layout), cost),
        indices_(std::move(indices)),
        sources_(std::move(sources)) {}

  void read(const Region& region, std::byte* out) const override {
    GatherReader(indices_, sources_, region, out).run();
  }

  /// Where one list of indices repeats a position, as the days of a month do, the region is a
  /// broadcast of one slice.
  std::optional<ConstBox> try_view(const Region& region) const override {
    const Source& base = *sources_[0];
    const int axis = indices_.place;
    const auto* const positions = reinterpret_cast<const Index*>(sources_[1]->resident());
    if (indices_.axes != Axes{axis} || base.type().ndim() != type().ndim() ||
        base.resident() == nullptr || positions == nullptr)
      return std::nullopt;
    const Interval& entries = region[axis];
    for (Index entry = 1; entry < entries.count; ++entry) {
      if (positions[entries.start + entry * entries.step] != positions[entries.start])
        return std::nullopt;
    }
    Region slice = region;
    slice[axis] = {positions[entries.start], 1};
    ScratchFrame unused;
    ConstBox view = view_region(base, slice, unused);
    view.strides[axis] = 0;
    return view;
  }

  std::string describe() const override {
    return formatted("gather({}, axis={})", sources_[0]->describe(), indices_.axes);
  }

 private:
  Indices indices_;
  std::vector<SourcePtr> sources_;  ///< The base, and then the positions.
};

SourcePtr gathered_source(const ArrayType& type, const Indices& indices,
                          const std::vector<SourcePtr>& sources) {
  const Source& base = *sources[0];
  const Source& positions = *sources[1];
  const Axes kept_axes = other_axes(indices.axes, base.type().ndim());
  const bool positions_are_few = positions.type().size() <= type.size() / many_uses;
  const auto spliced = [&](Shape Layout::*field) {
    Shape sides = permuted(base.layout().*field, kept_axes);
    const Shape middle =
        positions_are_few ? Shape(positions.type().ndim(), 1) : positions.layout().*field;
    sides.insert(sides.begin() + indices.place, middle.begin(), middle.end());
    return sides;
  };

  Layout layout{c_order(type.ndim()), spliced(&Layout::grain), spliced(&Layout::chunk)};
  // Where a tile is less than a row, the work on its positions should still serve several rows.
  if (positions_are_few && indices.place > 0 && positions.type().size() > small_box(base))
    layout.grain[indices.place - 1] = std::max(layout.grain[indices.place - 1], many_uses);

  ReadCost cost = base.cost();
  const Index box_bytes = reading_bytes_per_element(base);
  // No box is larger than the base, so a small one need not make the tiles smaller.
  const bool is_small = positions_are_few && base.type().size() <= 2 * mebibyte / box_bytes;
  cost.per_element = is_small ? 0 : box_factor * box_bytes;
  cost.fixed +=
      (is_small ? base.type().size() : std::min(small_box(base), base.type().size())) * box_bytes;
  // Nor need a few indices, since no tile has more than there are.
  const bool has_few_indices = positions_are_few && positions.type().size() <= 16 * kibibyte;
  const auto add_cost_per_index = [&](ReadCost& total, Index bytes) {
    if (has_few_indices) {
      total.fixed += positions.type().size() * bytes;
    } else {
      total.per_element += bytes;
    }
  };
  for (const SourcePtr& source : std::span(sources).subspan(1)) {
    ReadCost reading = source->cost();
    add_cost_per_index(reading, std::exchange(reading.per_element, 0) + Index{sizeof(Index)});
    cost.alternate_with(reading);
  }
  add_cost_per_index(cost, (std::ssize(sources) + 1) * Index{sizeof(Index)});
  return std::make_shared<GatheredSource>(type, std::move(layout), cost, indices, sources);
}

}  // namespace

Shape Indices::result_shape(const Shape& shape) const {
  Shape selection;
  for (const NodePtr& array : positions) selection = broadcast_shapes(selection, array->shape());
  Shape result = permuted(shape, other_axes(axes, static_cast<int>(shape.size())));
  result.insert(result.begin() + place, selection.begin(), selection.end());
  return result;
}

NodePtr flat_positions(const Shape& shape, const Indices& indices) {
  const CurrentSpan cannot_wrap({});
  const Shape result = indices.result_shape(shape);
  const Strides strides = c_strides(shape, 1);
  const Axes kept_axes = other_axes(indices.axes, static_cast<int>(shape.size()));
  const int indexed_ndim = static_cast<int>(result.size() - kept_axes.size());

  NodePtr total;
  const auto include = [&](NodePtr positions, Index stride) {
    if (stride != 1) positions = positions * stride;
    total = total ? total + positions : positions;
  };
  for (std::size_t index = 0; index < indices.axes.size(); ++index)
    include(indices.positions[index], strides[indices.axes[index]]);
  total = reshape(total, followed_by(total->shape(), Shape(kept_axes.size() - indices.place, 1)));
  for (int kept = 0; kept < std::ssize(kept_axes); ++kept)
    include(counting_along(kept < indices.place ? kept : kept + indexed_ndim, result),
            strides[kept_axes[kept]]);
  return broadcast_to(total, result);
}

NodePtr gather(const NodePtr& array, const Indices& indices) {
  if (needs_partitioned_gather(array->type(), indices)) return partitioned_gather(array, indices);
  const ArrayType type{array->dtype(), indices.result_shape(array->shape())};
  std::vector<NodePtr> operands = indices.positions;
  for (NodePtr& positions : operands) {
    if (positions->size() > 1 && positions->size() <= type.size() / many_uses)
      positions = materialized(positions);
  }
  operands = broadcast_together(std::move(operands));
  // Many scattered indices would read the whole array again for each tile.
  const Index count = operands[0]->size();
  const bool rereads = !indices.are_local && count > elements_per_read;
  operands.insert(operands.begin(),
                  rereads ? materialized(array, {.scattered_reads = count}) : array);
  return make_node(type,
                   op::Derive{[type, plan = Indices{indices.axes, {}, indices.place}](
                                  const auto& sources, const Settings& /*settings*/) {
                     return gathered_source(type, plan, sources);
                   }},
                   std::move(operands));
}

NodePtr gather_nearby(const NodePtr& array, int axis, const NodePtr& positions) {
  return gather(array, {{axis}, {positions}, axis, true});
}

}  // namespace ndc::algorithms
