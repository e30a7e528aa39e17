#include "engine/backends/device/composites.h"

#include <algorithm>

#include "engine/backends/cpu/nest_sources.h"
#include "engine/backends/device/device_array.h"
#include "engine/backends/device/pass.h"
#include "engine/backends/device/source/map_kernel.h"
#include "engine/backends/device/transfer.h"
#include "engine/plan/tiling.h"
#include "engine/storage/composite/derived.h"
#include "engine/storage/flat_source.h"

namespace ndc::device {
namespace {

/// Each piece takes a launch, so the host is quicker at joining more than this.
constexpr std::size_t most_pieces = 64;

std::optional<LoopNest> supported_nest(const Device& device, const Source& source) {
  std::optional<LoopNest> nest = cpu::nest_of(source);
  return nest && why_unsupported(device, *nest, {}).empty() ? nest : std::nullopt;
}

bool is_on_device(const Device& device, const Source& source) {
  return box_of(source) != nullptr || is_composite(device, source);
}

/// Empty if the host had better join them.
std::span<const MosaicPiece> pieces_for_device(const Device& device, const Source& source) {
  const std::span<const MosaicPiece> pieces = pieces_of(source);
  const auto is_there = [&](const MosaicPiece& piece) {
    return is_on_device(device, *piece.source);
  };
  return pieces.size() <= most_pieces && std::ranges::any_of(pieces, is_there)
             ? pieces
             : std::span<const MosaicPiece>();
}

/// A region of an array in C order that has all the elements from `first` to `last`, and is one
/// run.
Region run_around(const Shape& shape, Index first, Index last) {
  Region region = whole_region(shape);
  const Shape from = position_in(region, first);
  const Shape to = position_in(region, last);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    region[axis] = {from[axis], to[axis] - from[axis] + 1};
    if (region[axis].count > 1) break;
  }
  return region;
}

/// Nothing if much more of the operand would be needed than the region has.
std::optional<DeviceBox> view_reshaped(Device& device, const SourcePtr& operand, const Shape& shape,
                                       const Region& region, bool keeps, const Settings& settings) {
  const FlatPattern wanted(shape, c_order(static_cast<int>(shape.size())), region);
  const Shape& own_shape = operand->type().shape;
  const Region run = run_around(own_shape, wanted.first, wanted.first + wanted.span() - 1);
  const Index needed = ArrayType{operand->type().dtype, shape_of(run)}.nbytes();
  const Index affordable = std::max(2 * ArrayType{operand->type().dtype, shape_of(region)}.nbytes(),
                                    is_composite(device, *operand) ? device.shares().temporary : 0);
  if (needed > affordable && box_of(*operand) == nullptr && !device.inputs().find(*operand, run))
    return std::nullopt;
  DeviceBox box =
      densely(device, shape_of(run), view_on_device(device, operand, run, keeps, settings));
  box.offset -= FlatPattern(own_shape, c_order(operand->type().ndim()), run).first;
  box.strides = c_strides(shape, 1);
  return box.select(region);
}

/// The boxes that make up the rest of an array. The hole has no gaps.
std::vector<Region> around(const Region& hole, const Shape& shape) {
  std::vector<Region> boxes;
  Region rest = whole_region(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Index end = hole[axis].last() + 1;
    for (const Interval side : {Interval{0, hole[axis].start}, Interval{end, shape[axis] - end}})
      if (side.count > 0) boxes.emplace_back(rest)[axis] = side;
    rest[axis] = {hole[axis].start, hole[axis].count};
  }
  return boxes;
}

void read_pieces(Device& device, std::span<const MosaicPiece> pieces, const Region& region,
                 const DeviceBox& out, const Settings& settings) {
  if (pieces.empty()) return;
  const auto shared = pieces.back().overlap_with(region);
  const auto read_last = [&] {
    if (shared)
      read_on_device(device, pieces.back().source, shared->second, out.select(shared->first),
                     settings);
  };
  const auto has_gaps = [](const Interval& side) { return side.count > 1 && side.step > 1; };
  const std::span earlier = pieces.first(pieces.size() - 1);
  if (!shared || std::ranges::any_of(shared->first, has_gaps) ||
      4 * element_count(shape_of(shared->first)) < element_count(shape_of(region))) {
    read_pieces(device, earlier, region, out, settings);
    return read_last();
  }
  // What a large piece hides is not written first, so a stencil's step passes over its array once.
  read_last();
  for (const Region& rest : around(shared->first, shape_of(region)))
    read_pieces(device, earlier, within(region, rest), out.select(rest), settings);
}

}  // namespace

bool is_composite(const Device& device, const Source& source) {
  return operand_of_reshape(source) || !pieces_for_device(device, source).empty() ||
         supported_nest(device, source);
}

DeviceBox view_on_device(Device& device, const SourcePtr& source, const Region& region, bool keeps,
                         const Settings& settings) {
  if (const DeviceBox* box = box_of(*source)) return box->select(region);
  if (std::optional<DeviceBox> box = device.inputs().find(*source, region)) return *box;
  const ArrayType& type = source->type();
  if (const SourcePtr operand = operand_of_reshape(*source)) {
    if (std::optional<DeviceBox> box =
            view_reshaped(device, operand, type.shape, region, keeps, settings))
      return *box;
  } else if (is_composite(device, *source)) {
    DeviceBox box = allocate_box(device, {type.dtype, shape_of(region)}, source->layout().order);
    read_on_device(device, source, region, box, settings);
    return box;
  }
  if (!keeps) return upload(device, *source, region, settings);
  // Most of an array stands for all of it, since other views of it often follow.
  const bool is_most = element_count(shape_of(region)) > type.size() / 3 * 2;
  const Region kept = is_most ? whole_region(type.shape) : region;
  const Window window{kept, upload(device, *source, kept, settings)};
  device.inputs().add(source, window, device.shares().inputs);
  return window.find(region).value();
}

void read_on_device(Device& device, const SourcePtr& source, const Region& region,
                    const DeviceBox& out, const Settings& settings) {
  if (const std::span pieces = pieces_for_device(device, *source); !pieces.empty())
    return read_pieces(device, pieces, region, out, settings);
  const ArrayType& type = source->type();
  const LoopNest nest =
      supported_nest(device, *source)
          .value_or(
              LoopNest{type.shape,
                       {{type.dtype, ir::Load{source, broadcast_map(type.shape, type.ndim())}}},
                       {0}});
  run_pass(device, {nest, region, nest.outputs}, std::array{Target{.box = out}}, settings);
}

}  // namespace ndc::device
