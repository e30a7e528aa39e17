#include <array>
#include <cstring>

#include "engine/algorithms/gather/scatter.h"
#include "engine/algorithms/gather/scatter_updates.h"
#include "engine/base/warnings.h"
#include "engine/graph/faults.h"
#include "engine/graph/formula.h"

namespace ndc::algorithms {
namespace {

/// One step of `ufunc.at`, through the dtypes of the ufunc's loop.
class Combiner {
 public:
  Combiner(const Ufunc& ufunc, const Loop& loop, DType dtype)
      : map_(map_of(ufunc, loop)),
        kernel_(map_.kernel_in(loop)),
        dtype_(dtype),
        result_(loop.kernel_dtype(loop.output)),
        value_dtype_(loop.kernel_dtype(loop.inputs[1])) {
    const DType input = loop.kernel_dtype(loop.inputs[0]);
    if (input != dtype) convert_ = cast_loop(dtype, input).kernel;
    store_map_ = map_of(cast_ufunc(), cast_loop(result_, dtype));
    store_ = store_map_.kernel_in(cast_loop(result_, dtype));
  }

  /// Indices go through the kernel in batches, and a batch ends before a position could come twice.
  void operator()(const Run& run, std::byte* elements, const Interval& part) const {
    std::array<Index, longest> positions{};
    std::array<Index, longest> value_positions{};
    std::array<bool, 16 * longest> is_taken{};
    Index count = 0;
    const auto flush = [&] {
      combine(elements, {positions.data(), static_cast<std::size_t>(count)}, run.data[1],
              value_positions.data());
      while (count > 0) is_taken[positions[--count] % is_taken.size()] = false;
    };
    for_each_hit(run, part, [&](Index position, Index index) {
      if (is_taken[position % is_taken.size()] || count == longest) flush();
      is_taken[position % is_taken.size()] = true;
      positions[count] = position;
      value_positions[count++] = index;
    });
    flush();
  }

 private:
  static constexpr Index longest = 256;
  using Batch = std::array<std::byte, longest * max_itemsize>;

  static void collect(DType dtype, const std::byte* from, const Index* positions, Index count,
                      Batch& batch) {
    visit_itemsize(dtype, [&]<Index Size>() {
      for (Index next = 0; next < count; ++next)
        std::memcpy(&batch[next * Size], from + positions[next] * Size, Size);
    });
  }

  void combine(std::byte* elements, std::span<const Index> positions, const std::byte* values,
               const Index* value_positions) const {
    const Index count = std::ssize(positions);
    alignas(64) Batch current;
    alignas(64) Batch converted;
    alignas(64) Batch given;
    alignas(64) Batch results;
    collect(dtype_, elements, positions.data(), count, current);
    collect(value_dtype_, values, value_positions, count, given);
    std::array<const std::byte*, 2> operands{current.data(), given.data()};
    if (convert_ != nullptr) {
      convert_(operands.data(), converted.data(), count);
      operands[0] = converted.data();
    }
    map_.report(kernel_(operands.data(), results.data(), count), result_);
    operands[0] = results.data();
    if (result_ != dtype_) {
      store_map_.report(store_(operands.data(), current.data(), count), dtype_);
      operands[0] = current.data();
    }
    visit_itemsize(dtype_, [&]<Index Size>() {
      for (Index next = 0; next < count; ++next)
        std::memcpy(elements + positions[next] * Size, operands[0] + next * Size, Size);
    });
  }

  op::Map map_;
  op::Map store_map_;
  Kernel kernel_;
  DType dtype_;
  DType result_;
  DType value_dtype_;
  Kernel convert_ = nullptr;
  Kernel store_ = nullptr;
};

}  // namespace

NodePtr scatter_combined(const Ufunc& ufunc, const NodePtr& array, const Indices& indices,
                         const std::optional<Operand>& values) {
  std::vector<OperandType> types{{array->dtype()}};
  if (values) types.push_back(operand_type(*values));
  const Loop& loop = resolve_loop(ufunc, types);
  const DType dtype = loop.inputs[1];
  const NodePtr operand = as_array(values.value_or(Number(false)), dtype);
  return scatter(ufunc.info.name, array, indices, cast(operand, loop.kernel_dtype(dtype)),
                 Combiner(ufunc, loop, array->dtype()));
}

}  // namespace ndc::algorithms
