#include "engine/algorithms/scan/scan.h"

#include <algorithm>

#include "engine/algorithms/scan/pencils.h"
#include "engine/algorithms/scan/running_fold.h"
#include "engine/backends/cpu/block_loop.h"
#include "engine/backends/cpu/kernel_set.h"
#include "engine/graph/elementwise.h"
#include "engine/graph/reductions.h"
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

  Pencils pencils_of(const Source& source, const Settings& settings) const {
    return {source.type().shape, tiling_for(source, settings), axis_};
  }

  void operator()(std::span<const SourcePtr> operands, std::span<StoredArray* const> results,
                  const Settings& settings) const {
    pencils_of(*operands[0], settings)
        .run(operands[0], {bytes_per_element(*operands[0]), itemsize(dtype_)}, settings,
             [&](const Source& source, const Region& tile, std::byte* carry,
                 const parallel::OrderedStep& in_order) {
               scan_tile(source, tile, carry, *results[0], in_order);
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

  /// C order, unless many short or narrow matrices are better transposed into one wide one.
  Axes working_order(const Shape& shape) const {
    Axes order = c_order(static_cast<int>(shape.size()));
    const Index width = c_strides(shape, 1)[axis_];
    const Index outer_count = element_count(shape) / shape[axis_] / width;
    if (outer_count >= RunningFold::narrow && width < RunningFold::narrow &&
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
      for (Index outer = 0; outer * shape[axis_] * row_bytes < bytes; ++outer) {
        const Index start = outer * shape[axis_] * row_bytes;
        fold_.run(values + start, totals + start, shape[axis_], row_bytes, tile[axis_].start == 0,
                  carry + outer * row_bytes);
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
    return scan.pencils_of(*operands[0], settings).count() > 1;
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
