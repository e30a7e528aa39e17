#include "engine/algorithms/scan/scan.h"

#include <algorithm>

#include "engine/algorithms/scan/running_fold.h"
#include "engine/backends/cpu/block_loop.h"
#include "engine/backends/cpu/kernel_set.h"
#include "engine/base/interrupt.h"
#include "engine/exec/input_staging.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/reductions.h"
#include "engine/parallel/scheduler.h"
#include "engine/plan/tiling.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"

namespace ndc::algorithms {
namespace {

class Scan {
 public:
  Scan(const RunningFold& fold, int axis, bool keeps_all, DType result_dtype)
      : fold_(fold),
        dtype_(fold.dtype()),
        result_dtype_(result_dtype),
        axis_(axis),
        keeps_all_(keeps_all) {}

  /// A strand is one cell of the other axes, from the start of the scanned axis to its end.
  plan::TileGrid strands_of(const Source& source, const Settings& settings) const {
    const ArrayType& type = source.type();
    return plan::TileGrid(type.shape, tiling_for(source, settings), c_order(type.ndim()))
        .along(other_axes({axis_}, type.ndim()));
  }

  void operator()(std::span<const SourcePtr> operands, std::span<StoredArray* const> results,
                  const Settings& settings) const {
    SourcePtr source = operands[0];
    const ArrayType type = source->type();
    const Index bytes = bytes_per_element(*source);
    const plan::Tiling tiling = tiling_for(*source, settings);
    Axes order = other_axes({axis_}, type.ndim());
    const plan::TileGrid across = strands_of(*source, settings);
    const plan::TileGrid onward =
        plan::TileGrid(type.shape, tiling, c_order(type.ndim())).along({axis_});
    order.push_back(axis_);
    const Index steps = onward.tile_count() * across.tiles_per_cell();
    const Index carry_bytes = element_count(across.tile_shape()) * itemsize(dtype_);
    const Index strand_bytes = across.tiles_per_cell() * carry_bytes;

    const auto choose_workers = [&] {
      return parallel::Workers::within_budget(
          across.cell_count() * steps, 0,
          bytes * element_count(tiling.tile) + strand_bytes + source->cost().fixed,
          source->cost().cached);
    };
    exec::InputStaging staging(choose_workers(), settings);
    source = staging.adapt(source, whole_region(type.shape), tiling, order);
    const parallel::Workers workers = staging.with_cache(choose_workers());
    require_memory(workers.working_bytes);

    const auto take_step = [&](Index number, std::byte* carries,
                               const parallel::OrderedStep& in_order) {
      throw_if_interrupted();
      const Index part = number % across.tiles_per_cell();
      const std::optional<Region> stretch = onward.tile(number % steps / across.tiles_per_cell());
      std::optional<Region> tile = across.tile(number / steps * across.tiles_per_cell() + part);
      if (!stretch || !tile) return;
      (*tile)[axis_] = (*stretch)[axis_];
      scan_tile(*source, *tile, carries + part * carry_bytes, *results[0], in_order);
    };
    parallel::run_partitioned(across.cell_count(), [&](const parallel::Partition& strands) {
      if (strands.size() >= 4 * Index{workers.threads}) {
        return parallel::run_tasks(workers, strands.size(), [&](Index own) {
          ScratchFrame frame;
          std::byte* const carries = frame.take(strand_bytes);
          for (Index step = 0; step < steps; ++step)
            take_step(strands[own] * steps + step, carries, [](const auto& work) { work(); });
        });
      }
      // With so few strands, threads read and write beside the one that scans.
      const Buffer carries(strand_bytes);
      parallel::run_tasks_with_ordered_step(
          workers, strands.size() * steps, [&](Index own, const parallel::OrderedStep& in_order) {
            take_step(strands[own / steps] * steps + own % steps, carries.data(), in_order);
          });
    });
  }

 private:
  Index bytes_per_element(const Source& source) const {
    return source.cost().per_element + 3 * itemsize(dtype_);
  }

  plan::Tiling tiling_for(const Source& source, const Settings& settings) const {
    const Shape& shape = source.type().shape;
    const Index bytes = bytes_per_element(source);
    return keeps_all_
               ? plan::choose_writing_tiling({result_dtype_, shape}, source.layout(), {}, bytes,
                                             plan::affordable_tile_bytes(settings), settings)
               : plan::ordinary_tiling(shape, source.layout(), bytes, settings);
  }

  /// C order, unless many short or narrow sheets are better transposed into one wide one.
  Axes working_order(const Shape& shape) const {
    Axes order = c_order(static_cast<int>(shape.size()));
    const Index width = c_strides(shape, 1)[axis_];
    const Index sheets = element_count(shape) / shape[axis_] / width;
    if (sheets >= RunningFold::narrow && width < RunningFold::narrow &&
        (!fold_.is_quick_on_narrow_rows() || shape[axis_] < 32))
      std::rotate(order.begin(), order.begin() + axis_, order.begin() + axis_ + 1);
    return order;
  }

  void scan_tile(const Source& source, Region tile, std::byte* carry, StoredArray& result,
                 const parallel::OrderedStep& in_order) const {
    const Shape shape = shape_of(tile);
    const Index size = itemsize(dtype_);
    const Index bytes = element_count(shape) * size;
    const Strides strides = dense_strides(shape, working_order(shape), size);
    const Index row_bytes = strides[axis_];
    const bool is_last = tile[axis_].last() + 1 == source.type().shape[axis_];
    ScratchFrame frame;
    std::byte* const values = frame.take(bytes);
    std::byte* const totals = frame.take(bytes);
    read_into(source, tile, {values, strides});
    in_order([&] {
      for (Index sheet = 0; sheet * shape[axis_] * row_bytes < bytes; ++sheet) {
        const Index start = sheet * shape[axis_] * row_bytes;
        fold_.run(values + start, totals + start, shape[axis_], row_bytes, tile[axis_].start == 0,
                  carry + sheet * row_bytes);
      }
    });
    if (!keeps_all_ && !is_last) return;

    ConstBox wanted{totals, strides};
    if (!keeps_all_) {
      wanted.data += (shape[axis_] - 1) * row_bytes;
      tile[axis_] = {};
    }
    const std::byte* finished =
        cpu::densely({wanted, size}, shape_of(tile), c_order(source.type().ndim()), frame);
    if (result.type().dtype != dtype_) {
      cast_loop(dtype_, result.type().dtype)
          .kernel(&finished, values, element_count(shape_of(tile)));
      finished = values;
    }
    result.write(tile, finished);
  }

  RunningFold fold_;
  DType dtype_;
  DType result_dtype_;
  int axis_;
  bool keeps_all_;
};

NodePtr scanned(const Ufunc& ufunc, const NodePtr& array, int axis, std::optional<DType> requested,
                bool keeps_all) {
  const DType dtype = folded_dtype(ufunc, array->dtype(), requested);
  const RunningFold fold(ufunc, dtype);
  const ArrayType type{dtype, keeps_all ? array->shape() : with_length(array->shape(), axis, 1)};
  const Scan scan(fold, axis, keeps_all, dtype);
  const auto divides = [scan](std::span<const SourcePtr> operands, const Settings& settings) {
    return scan.strands_of(*operands[0], settings).cell_count() > 1;
  };
  return call_routine({"scan", {type}, scan, true, divides},
                      {cast(cast(array, dtype), fold.dtype())})[0];
}

}  // namespace

NodePtr accumulate(const Ufunc& ufunc, const NodePtr& array, int axis, std::optional<DType> dtype) {
  return scanned(ufunc, array, axis, dtype, true);
}

NodePtr fold_in_order(const Ufunc& ufunc, const NodePtr& array, int axis,
                      std::optional<DType> dtype) {
  return scanned(ufunc, array, axis, dtype, false);
}

DType folded_dtype(const Ufunc& ufunc, DType dtype, std::optional<DType> requested) {
  const bool widens = &ufunc == &ufunc_named("add") || &ufunc == &ufunc_named("multiply");
  return folding_loop(ufunc, widens ? accumulated_dtype(dtype) : dtype, requested).output;
}

}  // namespace ndc::algorithms
