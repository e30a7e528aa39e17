#pragma once

#include "engine/plan/loop_nest.h"

// What a LoopNest reads, and in which order and with how much memory that is best done.

namespace ndc::plan {

/// A broadcast operand up to this size is computed once and then read from memory.
inline constexpr Index largest_small_operand = 16 * mebibyte;

/// Null for an instruction that reads no array.
const IndexMap* read_map(const Instruction& instruction);

/// How often its body runs, and those of its inner loops.
double step_count(const LoopNest& nest);

/// What suits the inputs. The largest decides the order and the chunks.
Layout layout_of(const LoopNest& nest);

/// The outputs aside.
ReadCost cost_of(const LoopNest& nest, const Settings& settings);

/// For the inputs and all outputs.
Index bytes_per_element(const LoopNest& nest, const Settings& settings);

/// What the whole nest reads, and at least a byte for each step.
double bytes_read(const LoopNest& nest);

/// Whether each input is broadcast along some axis, as in a loop over all pairs.
bool broadcasts_all_inputs(const LoopNest& nest);

bool has_only_materialized_inputs(const LoopNest& nest);

/// False for a few tiles in memory, which take less time than starting a thread.
bool is_worth_threads(const LoopNest& nest, const Settings& settings);

/// The order of the loops over a tile that is reduced: axes that stay, then the reduced ones from
/// `first_reduced`, then more that stay.
struct ReductionOrder {
  Axes order;
  std::size_t first_reduced = 0;

  /// All the reductions have the same axes. `tile` is the shape of a typical one.
  ReductionOrder(const LoopNest& nest, std::span<const op::Reduce> reductions, const Shape& tile);
};

/// The most of an inner loop's body, of that shape, that the block kernels fold at once.
Shape folded_tile(const op::Reduce& reduce, Shape shape);

/// Works out the layout and the cost.
InnerLoop inner_loop(op::Reduce reduce, LoopNest body, const Settings& settings,
                     bool is_folded_in_parts = false);

}  // namespace ndc::plan
