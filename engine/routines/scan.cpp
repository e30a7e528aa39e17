#include "engine/routines/scan.h"

#include <cstring>

#include "engine/core/element_types.h"
#include "engine/core/interrupt.h"
#include "engine/core/runs.h"
#include "engine/core/stored_array.h"
#include "engine/core/workers.h"
#include "engine/cpu/kernel_set.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/faults.h"
#include "engine/graph/reductions.h"
#include "engine/plan/tiling.h"

namespace ndc {
namespace {

/// Running totals along `count` elements, each `distance` after the one that it adds to. A call of
/// the kernel for each would take several times as long.
template <class T>
Fault add_running(const std::byte* values, std::byte* totals, Index count, Index distance) {
  const auto* x = reinterpret_cast<const T*>(values);
  auto* out = reinterpret_cast<T*>(totals);
  bool wrapped = false;
  for (Index lane = 0; lane < distance; ++lane) {
    T total = out[lane - distance];
    for (Index index = lane; index < count; index += distance) {
      if constexpr (Integer<T>) {
        wrapped |= __builtin_add_overflow(total, x[index], &total);
      } else {
        total += x[index];
      }
      out[index] = total;
    }
  }
  return wrapped ? Fault::wrapped : Fault::none;
}

class Scan {
 public:
  Scan(const Ufunc& ufunc, const Loop& loop, int axis, bool keeps_all)
      : map_(map_of(ufunc, loop)),
        dtype_(kernel_dtype(loop, loop.output)),
        axis_(axis),
        keeps_all_(keeps_all) {
    if (&ufunc != &ufunc_named("add")) return;
    if (dtype_ == DType::float64) add_running_ = add_running<double>;
    if (dtype_ == DType::int64) add_running_ = add_running<std::int64_t>;
    if (dtype_ == DType::uint64) add_running_ = add_running<std::uint64_t>;
  }

  DType dtype() const { return dtype_; }

  /// A task takes one cell of the other axes from the start of the scanned axis to its end.
  void operator()(std::span<const SourcePtr> operands,
                  std::span<StoredArray* const> results) const {
    const Source& source = *operands[0];
    const ArrayType& type = source.type();
    const Index element_bytes = source.cost().per_element + 3 * itemsize(dtype_);
    Layout layout = source.layout();
    if (keeps_all_) layout.accommodate(results[0]->layout());
    const TileGrid grid(
        type.shape,
        choose_tiling(type.shape, layout, element_bytes, largest_ordinary_tile(element_bytes)),
        layout.order);
    const TileGrid across = grid.along(other_axes({axis_}, type.ndim()));
    const TileGrid onward = grid.along({axis_});
    const Index carry_bytes = element_count(across.tile_shape()) * itemsize(dtype_);
    const Crew crew =
        Crew::within_budget(across.cell_count(), 0,
                            element_bytes * element_count(grid.tile_shape()) +
                                across.tiles_per_cell() * carry_bytes + source.cost().fixed,
                            source.cost().cached);
    require_memory(crew.working_bytes);
    run_tasks(crew, across.cell_count(), [&](Index cell) {
      const Buffer carries(across.tiles_per_cell() * carry_bytes);
      for (Index step = 0; step < onward.tile_count(); ++step) {
        const std::optional<Region> stretch = onward.tile(step);
        for (Index part = 0; stretch && part < across.tiles_per_cell(); ++part) {
          throw_if_interrupted();
          std::optional<Region> tile = across.tile(cell * across.tiles_per_cell() + part);
          if (!tile) continue;
          (*tile)[axis_] = (*stretch)[axis_];
          scan_tile(source, *tile, carries.data() + part * carry_bytes, *results[0]);
        }
      }
    });
  }

 private:
  void scan_tile(const Source& source, Region tile, std::byte* carry, StoredArray& result) const {
    const Shape shape = shape_of(tile);
    const Index size = itemsize(dtype_);
    const Index count = element_count(shape);
    const Index width = c_strides(shape, 1)[axis_];
    const Index row_bytes = width * size;
    const Index sheet_bytes = shape[axis_] * row_bytes;
    ScratchFrame frame;
    std::byte* values = frame.take(count * size);
    std::byte* totals = frame.take(count * size);
    read_in_c_order(source, tile, values);

    for (Index sheet = 0; sheet * sheet_bytes < count * size; ++sheet) {
      const std::byte* x = values + sheet * sheet_bytes;
      std::byte* out = totals + sheet * sheet_bytes;
      std::byte* last = carry + sheet * row_bytes;
      if (tile[axis_].start == 0) {
        std::memcpy(out, x, row_bytes);
      } else {
        combine(last, x, out, width);
      }
      constexpr Index narrow = 8;
      if (add_running_ != nullptr && width < narrow) {
        report(add_running_(x + row_bytes, out + row_bytes, (shape[axis_] - 1) * width, width));
      } else {
        for (Index row = row_bytes; row < sheet_bytes; row += row_bytes)
          combine(out + row - row_bytes, x + row, out + row, width);
      }
      std::memcpy(last, out + sheet_bytes - row_bytes, row_bytes);
    }

    if (!keeps_all_ && tile[axis_].last() + 1 < source.type().shape[axis_]) return;
    if (!keeps_all_) tile[axis_] = {};
    const std::byte* finished = keeps_all_ ? totals : carry;
    if (result.type().dtype != dtype_) {
      kernels().cast(dtype_, result.type().dtype)(&finished, values, element_count(shape_of(tile)));
      finished = values;
    }
    result.write(tile, finished);
  }

  void combine(const std::byte* earlier, const std::byte* values, std::byte* out,
               Index count) const {
    const std::array operands{earlier, values};
    report(map_.kernel(operands.data(), out, count));
  }

  void report(Fault fault) const {
    if (fault != Fault::none) report_fault(fault, map_.name, dtype_, map_.span);
  }

  op::Map map_;
  DType dtype_;
  int axis_;
  bool keeps_all_;
  Fault (*add_running_)(const std::byte*, std::byte*, Index, Index) = nullptr;
};

NodePtr scanned(const Ufunc& ufunc, const NodePtr& array, int axis, std::optional<DType> requested,
                bool keeps_all) {
  const DType dtype = folded_dtype(ufunc, array->dtype(), requested);
  const bool widens = &ufunc == &ufunc_named("add") && is_inexact(dtype);
  const Scan scan(ufunc, folding_loop(ufunc, widens ? promote(dtype, DType::float64) : dtype, {}),
                  axis, keeps_all);
  const ArrayType type{dtype, keeps_all ? array->shape() : with_length(array->shape(), axis, 1)};
  return call_routine({"scan", {type}, scan}, {cast(cast(array, dtype), scan.dtype())})[0];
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

}  // namespace ndc
