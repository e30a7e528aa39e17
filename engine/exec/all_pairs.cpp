#include "engine/exec/all_pairs.h"

#include <algorithm>

#include "engine/backends/jit/lowering.h"
#include "engine/plan/costs.h"

namespace ndc::exec {

std::optional<MapStage> as_loop_over_pairs(const ReduceStage& stage, const Settings& settings) {
  const op::Reduce& reduce = stage.reductions.front();
  const Shape lengths = permuted(stage.nest.shape, reduce.axes);
  const Index length = element_count(lengths);
  // Threads and lanes can divide only the outputs among them.
  if (stage.reductions.size() > 1 || length == 1 || std::ranges::count(lengths, length) == 0 ||
      element_count(stage.nest.shape) / length < settings.block_elements / 2)
    return std::nullopt;
  const auto loop = std::make_shared<InnerLoop>(inner_loop(reduce, stage.nest, settings));
  const std::optional<jit::LoweredFold> fold = jit::lower_fold(*loop);
  if (!fold) return std::nullopt;

  // Each tile reads all that varies along the reduced axis, which comes right after the others.
  const auto ndim = std::ssize(stage.nest.shape);
  Index reread = 0;
  for (const Instruction& read : fold->reads) {
    if (read_map(read) == nullptr) continue;
    const Shape shape = varying_shape(*read_map(read), fold->shape);
    if (shape[ndim] == 1) continue;
    if (element_count({shape.begin(), shape.begin() + ndim}) > 1) return std::nullopt;
    reread += ArrayType{read.dtype, shape}.nbytes();
  }
  if (reread > 8 * settings.tile_bytes) return std::nullopt;
  loop->cost.fixed += reread;
  const Shape kept(fold->shape.begin(), fold->shape.begin() + ndim);
  const DType dtype = reduce.reduction.result_dtype(stage.nest.output_dtype(0));
  return MapStage{
      {kept, {{dtype, ir::Reduce{loop, broadcast_map(kept, static_cast<int>(ndim))}}}, {0}}};
}

}  // namespace ndc::exec
