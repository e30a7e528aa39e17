#include "engine/backends/device/operands.h"

#include <algorithm>
#include <numeric>

#include "engine/backends/device/composites.h"
#include "engine/backends/device/device_array.h"

namespace ndc::device {
namespace {

/// The smallest region that has the elements of both.
Region hull(Region one, const Region& other) {
  const auto step_of = [](const Interval& side) { return side.count > 1 ? side.step : 0; };
  for (std::size_t axis = 0; axis < one.size(); ++axis) {
    const Interval& first = one[axis];
    const Interval& second = other[axis];
    const Index start = std::min(first.start, second.start);
    const Index step = std::max<Index>(
        std::gcd(std::gcd(step_of(first), step_of(second)), first.start - second.start), 1);
    one[axis] = {start, (std::max(first.last(), second.last()) - start) / step + 1, step};
  }
  return one;
}

}  // namespace

Operands::Operands(Device& device, const LoopBody& body, const Settings& settings)
    : device_(device), body_(body), settings_(settings), fetched_(body.inputs.size()) {
  const MemoryShares shares = device.shares();
  Index room = shares.inputs;
  std::vector<Need> needs = needs_of(whole_region(body.shape), false);
  // Small ones first, as they are those that every batch would fetch again.
  std::ranges::stable_sort(needs, {}, &Need::bytes);
  for (const Need& need : needs) {
    const bool is_there = box_of(*need.source) != nullptr;
    if (!is_there && need.bytes() > std::min(room, shares.whole_input)) continue;
    if (!is_there) room -= need.bytes();
    try {
      const Window window{need.region,
                          view_on_device(device, need.source, need.region, true, settings)};
      for (const std::size_t input : need.inputs) fetched_[input] = window;
    } catch (const OutOfMemory&) {
      room = 0;
    }
  }
}

void Operands::release() {
  for (std::size_t input = 0; input < fetched_.size(); ++input)
    if (fetched_[input] && box_of(*body_.inputs[input].source) == nullptr) fetched_[input].reset();
}

Region Operands::with_inner_axes(Region batch) const {
  while (batch.size() < body_.shape.size()) batch.push_back({0, body_.shape[batch.size()]});
  return batch;
}

std::vector<Operands::Need> Operands::needs_of(const Region& batch, bool skips_fetched) const {
  const auto size_of = [](const Region& region) { return element_count(shape_of(region)); };
  const Region loop = with_inner_axes(batch);
  std::vector<Need> needs;
  for (std::size_t input = 0; input < body_.inputs.size(); ++input) {
    const LoopBody::Input& read = body_.inputs[input];
    if (!read.source || (skips_fetched && fetched_[input])) continue;
    const Region region = operand_region(read.map, loop);
    const auto near = std::ranges::find_if(needs, [&](const Need& need) {
      return need.source == read.source &&
             size_of(hull(need.region, region)) <= size_of(need.region) + size_of(region);
    });
    Need& need = near != needs.end() ? *near : needs.emplace_back(Need{read.source, region, {}});
    need.region = hull(need.region, region);
    need.inputs.push_back(input);
  }
  return needs;
}

Index Operands::bytes_read(const Shape& batch) const {
  Index bytes = 0;
  for (const Need& need : needs_of(whole_region(batch), false)) bytes += need.bytes();
  return bytes;
}

Index Operands::bytes_to_fetch(const Shape& batch) const {
  Index bytes = 0;
  for (const Need& need : needs_of(whole_region(batch), true)) bytes += need.bytes();
  return bytes;
}

std::vector<DeviceBox> Operands::fetch(const Region& batch) const {
  std::vector<std::optional<Window>> windows = fetched_;
  for (const Need& need : needs_of(batch, true)) {
    const Window window{need.region,
                        view_on_device(device_, need.source, need.region, false, settings_)};
    for (const std::size_t input : need.inputs) windows[input] = window;
  }
  const Region loop = with_inner_axes(batch);
  std::vector<DeviceBox> boxes;
  for (std::size_t input = 0; input < body_.inputs.size(); ++input) {
    const IndexMap& map = body_.inputs[input].map;
    const Region region = operand_region(map, loop);
    const DeviceBox own = windows[input] ? windows[input]->find(region).value()
                                         : DeviceBox{nullptr, DType::int64, 0, {1}}.select(region);
    DeviceBox& box =
        boxes.emplace_back(DeviceBox{own.memory, own.dtype, own.offset, Strides(loop.size())});
    for (std::size_t axis = 0; axis < map.size(); ++axis) {
      if (region[axis].count == 1) continue;
      const bool is_reversed = map[axis].step < 0;
      if (is_reversed) box.offset += (region[axis].count - 1) * own.strides[axis];
      box.strides[map[axis].axis] = is_reversed ? -own.strides[axis] : own.strides[axis];
    }
  }
  return boxes;
}

}  // namespace ndc::device
