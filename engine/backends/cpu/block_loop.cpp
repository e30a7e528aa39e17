#include "engine/backends/cpu/block_loop.h"

#include <algorithm>
#include <cstdlib>

namespace ndc::cpu {
namespace {

/// Whether walking in C order would touch a new cache line for each element, and come back to the
/// same lines only in a later block.
bool is_transposed(const Strides& strides, std::size_t split) {
  constexpr Index cache_line = 64;
  const auto is_near = [](Index stride) { return stride != 0 && std::abs(stride) < cache_line; };
  return std::abs(strides.back()) >= cache_line &&
         std::find(strides.begin(), strides.end(), 0) == strides.end() &&
         std::any_of(strides.begin(), strides.begin() + static_cast<Index>(split) + 1, is_near);
}

}  // namespace

BlockLoop::BlockLoop(const Shape& shape, const Axes& order, const std::vector<Operand>& operands,
                     Index block_elements, bool by_rows, ScratchFrame& frame)
    : frame_(frame), streams_(operands.size()) {
  merge_axes(shape, order, operands);
  choose_block(by_rows && shape_.back() >= long_row ? std::min(block_elements, shape_.back())
                                                    : block_elements);
  for (std::size_t index = 0; index < operands.size(); ++index) {
    streams_[index].box.data = operands[index].box.data;
    streams_[index].itemsize = operands[index].itemsize;
    classify(streams_[index]);
  }
}

void BlockLoop::merge_axes(const Shape& shape, const Axes& order,
                           const std::vector<Operand>& operands) {
  for (const int axis : order) {
    if (shape[axis] == 1) continue;
    bool continues = !shape_.empty();
    for (std::size_t index = 0; continues && index < operands.size(); ++index) {
      continues =
          streams_[index].box.strides.back() == shape[axis] * operands[index].box.strides[axis];
    }
    if (!continues) shape_.push_back(1);
    shape_.back() *= shape[axis];
    for (std::size_t index = 0; index < operands.size(); ++index) {
      streams_[index].box.strides.resize(shape_.size());
      streams_[index].box.strides.back() = operands[index].box.strides[axis];
    }
  }
  if (!shape_.empty()) return;
  shape_ = {1};
  for (Stream& stream : streams_) stream.box.strides = {0};
}

void BlockLoop::choose_block(Index target) {
  split_ = shape_.size() - 1;
  for (; split_ > 0 && inner_size_ * shape_[split_] <= target; --split_) {
    inner_size_ *= shape_[split_];
  }
  slab_ = std::min(shape_[split_], target / inner_size_);
  block_counts_.assign(shape_.begin(), shape_.begin() + static_cast<Index>(split_));
  block_counts_.push_back(ceil_div(shape_[split_], slab_));
  position_.assign(block_counts_.size(), 0);
}

void BlockLoop::classify(Stream& stream) {
  if (is_transposed(stream.box.strides, split_)) {
    const Box copy{frame_.take(element_count(shape_) * stream.itemsize),
                   c_strides(shape_, stream.itemsize)};
    copy_box(shape_, stream.itemsize, copy, stream.box);
    stream.box = {copy.data, copy.strides};
  }
  Index dense = stream.itemsize;
  for (std::size_t axis = shape_.size(); axis-- > split_; dense *= shape_[axis]) {
    if (axis == split_ && slab_ == 1) break;
    stream.is_dense &= stream.box.strides[axis] == dense;
    stream.is_uniform &= stream.box.strides[axis] == 0;
  }
}

const std::byte* BlockLoop::pack(Stream& stream) {
  if (stream.packed == nullptr) {
    const auto split = static_cast<Index>(split_);
    Shape block(shape_.begin() + split, shape_.end());
    block[0] = slab_;
    const Strides from(stream.box.strides.begin() + split, stream.box.strides.end());
    const Strides dense = c_strides(block, stream.itemsize);
    stream.packed = frame_.take(longest_block() * stream.itemsize);
    stream.pack_full.emplace(block, stream.itemsize, dense, from);
    block[0] = shape_[split_] % slab_;
    if (block[0] > 0) stream.pack_last.emplace(block, stream.itemsize, dense, from);
  }
  if (stream.start != stream.packed_from || present_slab_ > stream.packed_slab) {
    (*(present_slab_ == slab_ ? stream.pack_full : stream.pack_last))(stream.packed, stream.start);
    stream.packed_from = stream.start;
    stream.packed_slab = present_slab_;
  }
  return stream.packed;
}

bool BlockLoop::has_rows_in_place() const {
  return longest_block() > 1 && longest_block() <= row_length() &&
         std::ranges::all_of(
             streams_, [](const Stream& stream) { return stream.is_dense || stream.is_uniform; });
}

Index BlockLoop::next() {
  if (finished_) return 0;
  const Index first = position_[split_] * slab_;
  present_slab_ = std::min(slab_, shape_[split_] - first);
  for (Stream& stream : streams_) {
    stream.start = stream.box.data + first * stream.box.strides[split_];
    for (std::size_t axis = 0; axis < split_; ++axis)
      stream.start += position_[axis] * stream.box.strides[axis];
  }
  finished_ = !advance(position_, block_counts_);
  return present_slab_ * inner_size_;
}

const std::byte* densely(const BlockLoop::Operand& operand, const Shape& shape, const Axes& order,
                         ScratchFrame& frame) {
  const Strides dense = dense_strides(shape, order, operand.itemsize);
  if (same_strides(shape, dense, operand.box.strides)) return operand.box.data;
  std::byte* const destination = frame.take(element_count(shape) * operand.itemsize);
  copy_box(shape, operand.itemsize, {destination, dense}, operand.box);
  return destination;
}

}  // namespace ndc::cpu
