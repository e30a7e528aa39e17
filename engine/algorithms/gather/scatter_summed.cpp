#include <algorithm>

#include "engine/algorithms/gather/scatter.h"
#include "engine/algorithms/gather/scatter_updates.h"
#include "engine/graph/creation.h"
#include "engine/graph/faults.h"
#include "engine/graph/formula.h"
#include "engine/graph/reductions.h"
#include "engine/types/element_types.h"

namespace ndc::algorithms {
namespace {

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

NodePtr scatter_summed(const Shape& shape, const Indices& indices, const NodePtr& values) {
  if (is_complex(values->dtype()))
    return complex_from(scatter_summed(shape, indices, each("real", values)),
                        scatter_summed(shape, indices, each("imag", values)));
  if (is_inexact(values->dtype())) {
    const NodePtr states =
        scatter("sum", zeros({DType::complex128, shape}), indices, in_double_precision(values),
                add_with_errors, add_tables_with_errors);
    const NodePtr errors = each("imag", states);  // An infinite total leaves a NaN here.
    return each("real", states) + where(each("isnan", errors), 0, errors);
  }
  const DType dtype = accumulated_dtype(values->dtype());
  const auto summed_as = [&]<class T>(T /*zero*/) {
    return scatter("sum", zeros({dtype, shape}), indices, cast(values, dtype), integer_adder<T>(),
                   integer_table_adder<T>());
  };
  return dtype == DType::int64 ? summed_as(std::int64_t{}) : summed_as(std::uint64_t{});
}

}  // namespace ndc::algorithms
