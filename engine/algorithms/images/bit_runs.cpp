#include "engine/algorithms/images/bit_runs.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "engine/algorithms/reading.h"
#include "engine/base/interrupt.h"
#include "engine/base/text.h"
#include "engine/plan/tiling.h"
#include "engine/storage/box_copy.h"

namespace ndc::algorithms {
namespace {

/// Without an instruction for it, std::popcount is a call into the compiler's library.
BitRuns::Number ones_in(std::uint64_t word) {
  word -= word >> 1 & 0x5555555555555555;
  word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
  return ((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56;
}

void read_packed(const Source& mask, const Region& region, std::byte* out) {
  const Shape bytes = shape_of(region);
  const Shape bits = with_length(bytes, mask.type().ndim() - 1, 8 * bytes.back());
  Region inside = region;
  inside.back().start *= 8;
  inside.back().count *= 8;
  std::memset(out, 0, element_count(bytes));
  for (std::size_t axis = 0; axis < inside.size(); ++axis) {
    inside[axis].count = std::min(inside[axis].count, mask.type().shape[axis] - inside[axis].start);
    if (inside[axis].count <= 0) return;
  }
  ScratchFrame frame;
  std::byte* const bools = frame.take(element_count(bits));
  std::memset(bools, 0, element_count(bits));
  read_into(mask, inside, {bools, c_strides(bits, 1)});
  for (Index byte = 0, count = element_count(bytes); byte < count; ++byte) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, bools + 8 * byte, 8);
    // The product brings the low bit of each byte into the top one.
    out[byte] = static_cast<std::byte>(eight * 0x0102040810204080 >> 56);
  }
}

Index margin_words(std::span<const Index> distances) {
  return (distances.empty() ? 0 : std::ranges::max(distances)) / 64 + 1;
}

bool has_long_runs(std::span<const Index> distances) {
  return std::ranges::count(distances, 1) > 0;
}

}  // namespace

NodePtr packed_with_borders(const NodePtr& mask) {
  ArrayType type{DType::uint8, mask->shape()};
  type.shape.back() /= 8;
  for (int axis = 1; axis < type.ndim(); ++axis) ++type.shape[axis];
  const auto open = [type](const std::vector<SourcePtr>& sources, const Settings& /*settings*/) {
    const SourcePtr& bools = sources[0];
    Layout layout = bools->layout();
    layout.order = c_order(type.ndim());
    layout.grain.back() = layout.grain.back() / 8 + 1;
    layout.chunk.back() = layout.chunk.back() / 8 + (layout.chunk.back() % 8 != 0 ? 1 : 0);
    for (int axis = 1; axis < type.ndim(); ++axis) {
      if (bools->layout().chunk[axis] == bools->type().shape[axis])
        layout.chunk[axis] = type.shape[axis];
    }
    ReadCost cost = bools->cost();
    cost.per_element = 8 * (cost.per_element + 2);
    return function_source(
        type, layout, cost, formatted("packbits({})", bools->describe()),
        [bools](const Region& region, std::byte* out) { read_packed(*bools, region, out); });
  };
  return materialized(make_node(type, op::Derive{open}, {mask}));
}

Index BitRuns::bytes_for(Index bits, std::span<const Index> distances) {
  return bits / 3 + 8 * margin_words(distances) + bits * (has_long_runs(distances) ? 2 : 4) + 64;
}

BitRuns::BitRuns(const Source& packed, const Interval& slices, std::span<const Index> distances,
                 ScratchFrame& frame, const Settings& settings) {
  Region region = whole_region(packed.type().shape);
  region[0] = slices;
  const Index words = element_count(shape_of(region)) / 8 + 1;
  const Index margin = margin_words(distances);
  const auto take_zeros = [&](Index count) {
    return static_cast<std::uint64_t*>(std::memset(frame.take(8 * count), 0, 8 * count));
  };
  ones_ = take_zeros(margin + words + 1) + margin;
  starts_ = take_zeros(words + 1);
  before_ = reinterpret_cast<Number*>(take_zeros(words / 2 + 1));
  read_in_tiles(packed, region, reinterpret_cast<std::byte*>(ones_), settings);

  const std::uint64_t joined = has_long_runs(distances) ? ~std::uint64_t{0} : 0;
  for (Index word = 0; word < words; ++word) {
    starts_[word] = ones_[word] & ~(bits_at(ones_, 64 * word - 1) & joined);
    before_[word] = runs_;
    runs_ += ones_in(starts_[word]);
  }
  sets_ = runs_;
  parents_ = reinterpret_cast<Number*>(frame.take((runs_ + Index{1}) * Index{sizeof(Number)}));
  std::iota(parents_, parents_ + runs_, 0);

  for (const Index distance : distances) {
    if (distance == 1) continue;
    throw_if_interrupted();
    for (Index word = 0; word < words; ++word) {
      std::uint64_t pairs = ones_[word] & bits_at(ones_, 64 * word - distance);
      for (pairs &= ~(pairs << 1 & joined); pairs != 0; pairs &= pairs - 1) {
        const Index end = 64 * word + __builtin_ctzll(pairs) + 1;
        join(count_before(end - distance) - 1, count_before(end) - 1);
      }
    }
  }
}

BitRuns::Number BitRuns::count_before(Index bit) const {
  return before_[bit >> 6] + ones_in(starts_[bit >> 6] & ((std::uint64_t{1} << (bit & 63)) - 1));
}

BitRuns::Number BitRuns::root_of(Number run) {
  // Two steps without a test suit most runs, and spare a branch that is hard to predict.
  run = parents_[run] = parents_[parents_[run]];
  while (parents_[run] != run) run = parents_[run] = parents_[parents_[run]];
  return run;
}

void BitRuns::join(Number one, Number other) {
  one = root_of(one);
  other = root_of(other);
  parents_[std::max(one, other)] = std::min(one, other);
  sets_ -= one != other ? 1 : 0;
}

const BitRuns::Number* BitRuns::numbered(Number kept) {
  for (Number run = 0; run < kept; ++run) parents_[run] = parents_[parents_[run]];
  for (Number run = kept, next = kept; run < runs_; ++run) {
    const Number parent = std::exchange(parents_[run], next);
    parents_[run] = parents_[parent];
    next += parent == run ? 1 : 0;
  }
  return parents_;
}

}  // namespace ndc::algorithms
