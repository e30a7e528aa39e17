#pragma once

#include <numeric>
#include <optional>
#include <vector>

#include "engine/storage/box_copy.h"
#include "engine/storage/scratch.h"

namespace ndc::cpu {

/// A row of this many elements repays a call of compiled code for it alone.
inline constexpr Index long_row = 128;

/// Walks strided operands of one shape in blocks, and presents each block of each operand densely:
/// in place where it already is dense, and packed otherwise.
class BlockLoop {
 public:
  struct Operand {
    ConstBox box;
    Index itemsize;
  };

  /// Blocks follow one another in `order`, and fill across rows where rows are short. With
  /// `by_rows`, none is short that has long_row elements. `frame` must stay the innermost.
  BlockLoop(const Shape& shape, const Axes& order, const std::vector<Operand>& operands,
            Index block_elements, bool by_rows, ScratchFrame& frame);

  /// No block has more elements.
  Index longest_block() const { return slab_ * inner_size_; }

  /// Moves to the first or next block, and returns its length; 0 after the last.
  Index next();

  const std::byte* block_of(std::size_t operand) {
    Stream& stream = streams_[operand];
    return stream.is_dense ? stream.start : pack(stream);
  }

  /// Whether rows can be used where they lie: along them, each operand is dense or uniform.
  bool has_rows_in_place() const;
  Index row_length() const { return shape_.back(); }

  /// Calls `visit` with where each of the operands starts in each row. It stops at the first false,
  /// and returns that.
  template <class Visit>
  bool for_each_row(const std::vector<int>& operands, Visit visit) const;

  /// Whether each block repeats one element of the operand.
  bool is_uniform(std::size_t operand) const { return streams_[operand].is_uniform; }
  const std::byte* first_of(std::size_t operand) const { return streams_[operand].start; }

 private:
  struct Stream {
    ConstBox box;  ///< Along shape_.
    Index itemsize = 0;
    bool is_dense = true;
    bool is_uniform = true;
    const std::byte* start = nullptr;

    std::byte* packed = nullptr;
    std::optional<BoxCopy> pack_full;
    std::optional<BoxCopy> pack_last;  ///< For the shorter block at the end of the split axis.

    /// What `packed` holds, so that a broadcast operand is not packed again.
    const std::byte* packed_from = nullptr;
    Index packed_slab = 0;
  };

  void merge_axes(const Shape& shape, const Axes& order, const std::vector<Operand>& operands);
  void choose_block(Index target);
  void classify(Stream& stream);
  const std::byte* pack(Stream& stream);

  ScratchFrame& frame_;
  Shape shape_;  ///< With as few axes as the operands allow, slowest first.
  std::vector<Stream> streams_;

  /// A block is `slab_` positions of axis `split_`, and all of the axes after it.
  std::size_t split_ = 0;
  Index slab_ = 1;
  Index inner_size_ = 1;

  Shape block_counts_;
  Shape position_;
  Index present_slab_ = 0;
  bool finished_ = false;
};

template <class Visit>
bool BlockLoop::for_each_row(const std::vector<int>& operands, Visit visit) const {
  // A row pushes all else out of the first-level cache, so the inner loop touches little.
  const std::size_t count = operands.size();
  const std::size_t outer = std::max<std::size_t>(shape_.size(), 2) - 2;
  const Index rows = shape_.size() > 1 ? shape_[outer] : 1;
  const Shape planes(shape_.begin(), shape_.begin() + static_cast<Index>(outer));
  std::vector<const std::byte*> starts(count);
  std::vector<Index> steps(count);
  Shape position(outer);
  do {
    for (std::size_t index = 0; index < count; ++index) {
      const ConstBox& box = streams_[operands[index]].box;
      starts[index] = box.data + std::inner_product(position.begin(), position.end(),
                                                    box.strides.begin(), Index{0});
      steps[index] = box.strides[outer];
    }
    for (Index row = 0; row < rows; ++row) {
      for (std::size_t index = 0; row > 0 && index < count; ++index) starts[index] += steps[index];
      if (!visit(starts.data())) return false;
    }
  } while (advance(position, planes));
  return true;
}

/// The operand as it is, if it is dense in `order`; otherwise a dense copy.
const std::byte* densely(const BlockLoop::Operand& operand, const Shape& shape, const Axes& order,
                         ScratchFrame& frame);

}  // namespace ndc::cpu
