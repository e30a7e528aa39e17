#include "engine/routines/scatter.h"

#include <algorithm>
#include <cstring>

#include "engine/core/element_types.h"
#include "engine/core/runs.h"
#include "engine/core/stored_array.h"
#include "engine/core/warnings.h"
#include "engine/cpu/kernel_set.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/faults.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/graph/reductions.h"
#include "engine/graph/views.h"
#include "engine/routines/parts_of_array.h"
#include "engine/routines/reading.h"

namespace ndc {
namespace {

/// Applies a Run of flat positions and values to the elements at `part` of the array, which has
/// them all.
using Update = std::function<void(const Run& run, std::byte* elements, const Interval& part)>;

template <class Step>
void for_each_hit(const Run& run, const Interval& part, Step step) {
  const auto* positions = reinterpret_cast<const Index*>(run.data[0]);
  const Index start = part.start;
  for (Index index = 0, end = run.count; index < end; ++index)
    step(positions[index] - start, index);
}

/// The picks are first dealt to parts of the result that fit in memory, each of which is then made
/// alone.
void scatter_by_parts(const Update& update, std::span<const SourcePtr> operands,
                      StoredArray& result) {
  const PartsOfArray parts(*operands[0], {operands[1], operands[2], 0, operands[1]->type().size()});
  parts.for_each([&](const Interval& part, std::byte* elements, const Records& picks) {
    for_each_run(picks.count, sizeof(Index) + max_itemsize, [&](Index done, Index count) {
      ScratchFrame frame;
      Run run{count, {}};
      for (const SourcePtr& source : {picks.keys, picks.payload}) {
        run.data.push_back(frame.take(count * itemsize(source->type().dtype)));
        source->read({{picks.first + done, count}}, run.data.back());
      }
      update(run, elements, part);
    });
    result.write({part}, elements);
  });
}

void run_scatter(const Update& update, std::span<const SourcePtr> operands, StoredArray& result) {
  if (result.data() == nullptr) return scatter_by_parts(update, operands, result);
  write_array(make_leaf(operands[0]), result);
  stream_runs(operands.subspan(1), {}, [&](const Run& run) {
    update(run, result.data(), {0, result.type().size()});
  });
}

NodePtr scatter(std::string_view name, const NodePtr& array, const Picks& picks,
                const NodePtr& values, Update update) {
  const NodePtr positions = flat_positions(array->shape(), picks);
  const NodePtr fitted = fitted_to(values, positions->shape());
  if (positions->size() == 0) return array;
  Routine routine{name,
                  {{array->dtype(), {array->size()}}},
                  [update = std::move(update)](auto operands, auto results) {
                    run_scatter(update, operands, *results[0]);
                  }};
  return reshape(call_routine(std::move(routine),
                              {flattened(array), flattened(positions), flattened(fitted)})[0],
                 array->shape());
}

/// One step of `ufunc.at`, through the dtypes of the ufunc's loop.
class Combiner {
 public:
  Combiner(const Ufunc& ufunc, const Loop& loop, DType dtype)
      : map_(map_of(ufunc, loop)),
        dtype_(dtype),
        result_(kernel_dtype(loop, loop.output)),
        value_dtype_(kernel_dtype(loop, loop.inputs[1])) {
    const DType input = kernel_dtype(loop, loop.inputs[0]);
    if (input != dtype) convert_ = kernels().cast(dtype, input);
    if (warns_at(map_.span)) store_ = kernels().watched_cast(result_, dtype);
    if (store_ == nullptr) store_ = kernels().cast(result_, dtype);
  }

  /// Picks go through the kernel in batches, and a batch ends before a position could come twice.
  void operator()(const Run& run, std::byte* elements, const Interval& part) const {
    std::array<Index, longest> positions{};
    std::array<Index, longest> indices{};
    std::array<bool, 16 * longest> is_taken{};
    Index count = 0;
    const auto flush = [&] {
      combine(elements, {positions.data(), static_cast<std::size_t>(count)}, run.data[1],
              indices.data());
      while (count > 0) is_taken[positions[--count] % is_taken.size()] = false;
    };
    for_each_hit(run, part, [&](Index position, Index index) {
      if (is_taken[position % is_taken.size()] || count == longest) flush();
      is_taken[position % is_taken.size()] = true;
      positions[count] = position;
      indices[count++] = index;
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
               const Index* indices) const {
    const Index count = std::ssize(positions);
    alignas(64) Batch current;
    alignas(64) Batch converted;
    alignas(64) Batch given;
    alignas(64) Batch results;
    collect(dtype_, elements, positions.data(), count, current);
    collect(value_dtype_, values, indices, count, given);
    std::array<const std::byte*, 2> operands{current.data(), given.data()};
    if (convert_ != nullptr) {
      convert_(operands.data(), converted.data(), count);
      operands[0] = converted.data();
    }
    report_fault(map_.kernel(operands.data(), results.data(), count), map_.name, result_,
                 map_.span);
    operands[0] = results.data();
    if (result_ != dtype_) {
      report_fault(store_(operands.data(), current.data(), count), cast_name, dtype_, map_.span);
      operands[0] = current.data();
    }
    visit_itemsize(dtype_, [&]<Index Size>() {
      for (Index next = 0; next < count; ++next)
        std::memcpy(elements + positions[next] * Size, operands[0] + next * Size, Size);
    });
  }

  op::Map map_;
  DType dtype_;
  DType result_;
  DType value_dtype_;
  Kernel convert_ = nullptr;
  Kernel store_ = nullptr;
};

template <class T>
Update integer_adder() {
  return [span = CurrentSpan::get()](const Run& run, std::byte* elements, const Interval& part) {
    auto* totals = reinterpret_cast<T*>(elements);
    const auto* values = reinterpret_cast<const T*>(run.data[1]);
    bool wrapped = false;
    for_each_hit(run, part, [&](Index position, Index index) {
      wrapped |= __builtin_add_overflow(totals[position], values[index], totals + position);
    });
    if (wrapped) report_fault(Fault::wrapped, "sum", dtype_of<T>, span);
  };
}

/// Knuth's two-sum. Each element is a total, and the rounding errors that it lacks.
void add_with_errors(const Run& run, std::byte* elements, const Interval& part) {
  auto* states = reinterpret_cast<std::array<double, 2>*>(elements);
  const auto* values = reinterpret_cast<const double*>(run.data[1]);
  const auto* positions = reinterpret_cast<const Index*>(run.data[0]);
  for_each_hit(run, part, [&](Index position, Index index) {
    // The sum is a long chain, which would keep the processor from looking ahead to the next miss.
    constexpr Index ahead = 32;
    __builtin_prefetch(states + (positions[std::min(index + ahead, run.count - 1)] - part.start),
                       1);
    auto& [sum, error] = states[position];
    const double total = sum + values[index];
    const double taken = total - sum;
    error += (sum - (total - taken)) + (values[index] - taken);
    sum = total;
  });
}

}  // namespace

NodePtr scatter_assigned(const NodePtr& array, const Picks& picks, const NodePtr& values) {
  return scatter(
      "assign", array, picks, cast(values, array->dtype()),
      [dtype = array->dtype()](const Run& run, std::byte* elements, const Interval& part) {
        visit_itemsize(dtype, [&]<Index Size>() {
          for_each_hit(run, part, [elements, data = run.data[1]](Index position, Index index) {
            std::memcpy(elements + position * Size, data + index * Size, Size);
          });
        });
      });
}

NodePtr scatter_combined(const Ufunc& ufunc, const NodePtr& array, const Picks& picks,
                         const std::optional<Operand>& values) {
  std::vector<OperandType> types{{array->dtype()}};
  if (values) types.push_back(operand_type(*values));
  const Loop& loop = resolve_loop(ufunc, types);
  const DType dtype = loop.inputs[1];
  const NodePtr operand = as_array(values.value_or(Number(false)), dtype);
  return scatter(ufunc.info.name, array, picks, cast(operand, kernel_dtype(loop, dtype)),
                 Combiner(ufunc, loop, array->dtype()));
}

NodePtr scatter_summed(const Shape& shape, const Picks& picks, const NodePtr& values) {
  if (is_complex(values->dtype()))
    return complex_from(scatter_summed(shape, picks, each("real", values)),
                        scatter_summed(shape, picks, each("imag", values)));
  if (is_inexact(values->dtype())) {
    const NodePtr states = scatter("sum", zeros({DType::complex128, shape}), picks,
                                   in_double_precision(values), add_with_errors);
    const NodePtr errors = each("imag", states);  // An infinite total leaves a NaN here.
    return each("real", states) + where(each("isnan", errors), 0, errors);
  }
  const DType dtype = accumulated_dtype(values->dtype());
  return scatter(
      "sum", zeros({dtype, shape}), picks, cast(values, dtype),
      dtype == DType::int64 ? integer_adder<std::int64_t>() : integer_adder<std::uint64_t>());
}

}  // namespace ndc
