#include "engine/exec/all_pairs.h"

#include <algorithm>

#include "engine/backends/jit/lowering.h"
#include "engine/plan/costs.h"

namespace ndc::exec {
namespace {

/// The nest over `count` places along `axis`, which are `group` apart from `start` on. Its output
/// is the sum of the `group` terms from each.
LoopNest in_groups(const LoopNest& nest, int axis, Index start, Index count, Index group) {
  LoopNest result{with_length(nest.shape, axis, count)};
  const auto add = [&](Instruction instruction) {
    result.instructions.push_back(std::move(instruction));
    return static_cast<int>(result.instructions.size()) - 1;
  };
  std::vector<int> registers(nest.instructions.size());
  for (Index term = 0; term < group; ++term) {
    IndexMap shift = broadcast_map(nest.shape, static_cast<int>(nest.shape.size()));
    shift[axis] = AxisMap::along(axis, count, start + term, group);
    for (std::size_t reg = 0; reg < registers.size(); ++reg) {
      Instruction copy = nest.instructions[reg];
      if (auto* apply = std::get_if<ir::Apply>(&copy.operation)) {
        for (int& operand : apply->registers) operand = registers[operand];
      } else if (auto* const map = const_cast<IndexMap*>(read_map(copy));
                 map != nullptr && varying_shape(*map, nest.shape)[axis] > 1) {
        *map = compose(*map, shift);
      } else if (term > 0) {
        continue;
      }
      registers[reg] = add(std::move(copy));
    }
    const int value = registers[nest.outputs[0]];
    result.outputs = {term == 0
                          ? value
                          : add({nest.output_dtype(0),
                                 ir::Apply{{&ufunc_named("add")}, {result.outputs[0], value}}})};
  }
  return result;
}

}  // namespace

std::optional<MapStage> as_loop_over_pairs(const ReduceStage& stage, const Settings& settings) {
  const op::Reduce& reduce = stage.reductions.front();
  const Shape lengths = permuted(stage.nest.shape, reduce.axes);
  const Index length = element_count(lengths);
  // Threads and lanes can divide only the outputs among them.
  if (stage.reductions.size() > 1 || length == 1 || std::ranges::count(lengths, length) == 0 ||
      element_count(stage.nest.shape) / length < settings.block_elements / 2)
    return std::nullopt;
  const InnerLoop whole = inner_loop(reduce, stage.nest, settings, true);
  const std::optional<jit::LoweredFold> fold = jit::lower_fold(whole);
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

  LoopNest nest{{fold->shape.begin(), fold->shape.begin() + ndim}};
  const DType dtype = reduce.reduction.result_dtype(stage.nest.output_dtype(0));
  const auto add_loop = [&](InnerLoop loop) {
    loop.cost.fixed += reread;
    nest.instructions.push_back(
        {dtype, ir::Reduce{std::make_shared<InnerLoop>(std::move(loop)),
                           broadcast_map(nest.shape, static_cast<int>(ndim))}});
  };
  if (reduce.reduction.kind != Reduction::Kind::sum ||
      stage.nest.output_dtype(0) != DType::float64 || length <= longest_short_fold) {
    add_loop(whole);
  } else {
    // An error term for each pair would cost as much as a short body. Adding four terms plainly
    // first loses less than NumPy's pairwise sum does.
    constexpr Index group = 4;
    const int axis = reduce.axes[std::ranges::find(lengths, length) - lengths.begin()];
    const Index rest = length % group;
    add_loop(
        inner_loop(reduce, in_groups(stage.nest, axis, 0, length / group, group), settings, true));
    if (rest > 0) {
      add_loop(
          inner_loop(reduce, in_groups(stage.nest, axis, length - rest, rest, 1), settings, true));
      nest.instructions.push_back({dtype, ir::Apply{{&ufunc_named("add")}, {0, 1}}});
    }
  }
  nest.outputs = {static_cast<int>(nest.instructions.size()) - 1};
  return MapStage{std::move(nest)};
}

}  // namespace ndc::exec
