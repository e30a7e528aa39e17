#pragma once

#include <span>
#include <vector>

#include "engine/backends/cpu/block_vm.h"
#include "engine/backends/cpu/kernel_set.h"
#include "engine/plan/costs.h"

namespace ndc::cpu {

/// Runs a LoopNest and feeds each of its outputs to a reduction. All reduce the same axes. It keeps
/// no state, so threads may share one.
class TileReducer {
 public:
  /// `tile` is the shape of a typical tile, from which the loop order is chosen once and for all.
  TileReducer(LoopNest nest, std::vector<op::Reduce> reductions, const Shape& tile,
              const Settings& settings);

  const LoopNest& nest() const { return vm_.nest(); }
  const std::vector<op::Reduce>& reductions() const { return reductions_; }
  const Axes& axes() const { return reductions_.front().axes; }

  /// The order in which the states of a tile's outputs lie.
  const Axes& order() const { return order_.order; }

  /// States for `outputs` outputs of each reduction, in `storage`, which must have
  /// storage_bytes(outputs).
  std::vector<States> states_in(std::byte* storage, Index outputs) const;
  Index storage_bytes(Index outputs) const;

  /// Takes in a tile. Its outputs have already seen `seen` elements each.
  void update(const Region& tile, Index seen, std::span<const States> states) const;

  /// The same for values that have been computed: those for each reduction, dense in order().
  void fold(const Region& tile, Index seen, std::span<const std::byte* const> values,
            std::span<const States> states) const;
  /// Takes in `count` states that have seen `later_seen` further elements.
  void merge(std::span<const States> states, Index seen, std::span<const States> later,
             Index later_seen, Index count) const;
  /// Writes a region of each reduction's results to its sink.
  void write(const Region& region, std::span<const States> states,
             std::span<Sink* const> sinks) const;
  /// Writes the results of one reduction, in order().
  void finish(std::size_t reduction, States states, std::byte* out, Index count) const;

 private:
  std::vector<op::Reduce> reductions_;

  std::vector<Reducer> reducers_;
  ReductionOrder order_;
  BlockVm vm_;
};

}  // namespace ndc::cpu
