#pragma once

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

/// The operand as it is, if it is dense in `order`; otherwise a dense copy.
const std::byte* densely(const BlockLoop::Operand& operand, const Shape& shape, const Axes& order,
                         ScratchFrame& frame);

}  // namespace ndc::cpu
