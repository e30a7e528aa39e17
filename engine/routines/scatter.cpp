#include "engine/routines/scatter.h"

#include <algorithm>
#include <cstring>

#include "engine/core/element_types.h"
#include "engine/core/interrupt.h"
#include "engine/core/ranks/shares.h"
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

Run read_picks(std::span<const SourcePtr> sources, const Interval& stretch, ScratchFrame& frame) {
  Run run{stretch.count, {}};
  for (const SourcePtr& source : sources) {
    run.data.push_back(frame.take(stretch.count * itemsize(source->type().dtype)));
    source->read({stretch}, run.data.back());
  }
  return run;
}

/// The picks are first dealt to parts of the result that fit in memory, each of which is then made
/// alone.
void scatter_by_parts(const Update& update, std::span<const SourcePtr> operands,
                      StoredArray& result) {
  const PartsOfArray parts(*operands[0], {operands[1], operands[2], 0, operands[1]->type().size()});
  parts.for_each([&](const Interval& part, std::byte* elements, const Records& picks) {
    for_each_run(picks.count, sizeof(Index) + max_itemsize, [&](Index done, Index count) {
      ScratchFrame frame;
      update(read_picks(std::array{picks.keys, picks.payload}, {picks.first + done, count}, frame),
             elements, part);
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

/// Adds to `count` totals those of later picks.
using AddTables = std::function<void(std::byte* totals, const std::byte* later, Index count)>;

/// How many picks to sum in a table of their own, or nothing if adding up tables would not pay. The
/// bits follow this, so it follows the shapes alone.
std::optional<Index> segment_length(const ArrayType& table, Index picks) {
  constexpr Index fewest_segments = 8;
  constexpr Index most_segments = 4096;
  const Index length =
      std::max({16 * table.size(), settings().tile_bytes / 8, ceil_div(picks, most_segments)});
  if (table.nbytes() > 8 * mebibyte || picks / length < fewest_segments) return std::nullopt;
  return length;
}

/// A task sums a segment from zeros, and the tables are added in order.
void sum_by_segments(const Update& update, const AddTables& add_tables, Index length,
                     std::span<const SourcePtr> picks, StoredArray& result) {
  const ArrayType& table = result.type();
  const Index total = picks[0]->type().size();
  const Index segments = ceil_div(total, length);
  ReadCost cost = picks[0]->cost();
  cost.alternate_with(picks[1]->cost());
  const Index pick_bytes = 2 * Index{sizeof(Index)} + cost.per_element;
  const Index run_length = std::max<Index>(settings().tile_bytes / pick_bytes, 1);
  const Crew crew =
      Crew::within_budget(segments, table.nbytes(),
                          2 * table.nbytes() + run_length * pick_bytes + cost.fixed, cost.cached);
  Buffer totals;
  fold_tasks(
      crew, {1, segments, table.nbytes()},
      [&](Index segment, std::byte* sums) {
        std::memset(sums, 0, table.nbytes());
        const Index end = std::min((segment + 1) * length, total);
        for (Index first = segment * length; first < end; first += run_length) {
          throw_if_interrupted();
          ScratchFrame frame;
          update(read_picks(picks, {first, std::min(run_length, end - first)}, frame), sums,
                 {0, table.size()});
        }
      },
      [&](Index segment, Buffer& sums) {
        segment == 0 ? std::swap(totals, sums)
                     : add_tables(totals.data(), sums.data(), table.size());
        if (segment == segments - 1) result.write(whole_region(table.shape), totals.data());
      });
}

/// With `add_tables`, the array must be all zeros.
NodePtr scatter(std::string_view name, const NodePtr& array, const Picks& picks,
                const NodePtr& values, const Update& update, const AddTables& add_tables = {}) {
  const NodePtr positions = flat_positions(array->shape(), picks);
  const NodePtr fitted = fitted_to(values, positions->shape());
  if (positions->size() == 0) return array;
  Routine routine{name, {{array->dtype(), {array->size()}}}, [update](auto operands, auto results) {
                    run_scatter(update, operands, *results[0]);
                  }};
  if (const auto length = segment_length(routine.results[0], positions->size());
      length && add_tables) {
    routine.run = [=](auto operands, auto results) {
      sum_by_segments(update, add_tables, *length, operands.subspan(1), *results[0]);
    };
    routine.divides = [](auto /*operands*/) { return true; };
  }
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

template <class T>
AddTables integer_table_adder() {
  return [span = CurrentSpan::get()](std::byte* elements, const std::byte* later, Index count) {
    auto* totals = reinterpret_cast<T*>(elements);
    const auto* values = reinterpret_cast<const T*>(later);
    bool wrapped = false;
    for (Index index = 0; index < count; ++index)
      wrapped |= __builtin_add_overflow(totals[index], values[index], totals + index);
    if (wrapped) report_fault(Fault::wrapped, "sum", dtype_of<T>, span);
  };
}

/// A total, and the rounding errors that it lacks.
struct ExactSum {
  double sum;
  double error;

  /// Knuth's two-sum.
  void add(double value) {
    const double total = sum + value;
    const double taken = total - sum;
    error += (sum - (total - taken)) + (value - taken);
    sum = total;
  }
};

void add_tables_with_errors(std::byte* elements, const std::byte* later, Index count) {
  auto* totals = reinterpret_cast<ExactSum*>(elements);
  const auto* others = reinterpret_cast<const ExactSum*>(later);
  for (Index index = 0; index < count; ++index) {
    totals[index].add(others[index].sum);
    totals[index].error += others[index].error;
  }
}

void add_with_errors(const Run& run, std::byte* elements, const Interval& part) {
  auto* states = reinterpret_cast<ExactSum*>(elements);
  const auto* values = reinterpret_cast<const double*>(run.data[1]);
  const auto* positions = reinterpret_cast<const Index*>(run.data[0]);
  for_each_hit(run, part, [&](Index position, Index index) {
    // The sum is a long chain, which would keep the processor from looking ahead to the next miss.
    constexpr Index ahead = 32;
    __builtin_prefetch(states + (positions[std::min(index + ahead, run.count - 1)] - part.start),
                       1);
    states[position].add(values[index]);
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
    const NodePtr states =
        scatter("sum", zeros({DType::complex128, shape}), picks, in_double_precision(values),
                add_with_errors, add_tables_with_errors);
    const NodePtr errors = each("imag", states);  // An infinite total leaves a NaN here.
    return each("real", states) + where(each("isnan", errors), 0, errors);
  }
  const DType dtype = accumulated_dtype(values->dtype());
  const auto summed_as = [&]<class T>(T /*zero*/) {
    return scatter("sum", zeros({dtype, shape}), picks, cast(values, dtype), integer_adder<T>(),
                   integer_table_adder<T>());
  };
  return dtype == DType::int64 ? summed_as(std::int64_t{}) : summed_as(std::uint64_t{});
}

}  // namespace ndc
