#include "engine/algorithms/statistics/grouped.h"

#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/gather/scatter.h"
#include "engine/algorithms/scan/scan.h"
#include "engine/algorithms/sort/distinct.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/algorithms/sort/text_ranks.h"
#include "engine/algorithms/statistics/group_runs.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/reductions.h"
#include "engine/graph/views.h"
#include "engine/types/element_types.h"

namespace ndc::algorithms {
namespace {

using Wanted = Statistic::Kind;

bool is_extreme(Wanted kind) { return kind == Wanted::minimum || kind == Wanted::maximum; }

/// A value that any element of the dtype replaces, as a minimum or as a maximum.
Number beaten_by_all(DType dtype, bool as_minimum) {
  if (dtype == DType::boolean) return as_minimum;
  if (is_integer(dtype)) return as_minimum ? highest(dtype) : lowest(dtype);
  const double end = (as_minimum ? 1 : -1) * std::numeric_limits<double>::infinity();
  return is_complex(dtype) ? Number(ComplexNumber{end, end}) : Number(end);
}

/// Null if the runs are too short or too many, or floats could not hold the results.
NodePtr by_runs(const NodePtr& array, int axis, const Groups& groups, const Statistic& statistic) {
  constexpr Index most_runs = Index{1} << 18;
  constexpr Index shortest_run = 8;
  const DType dtype = array->dtype();
  const bool is_exact =
      is_extreme(statistic.kind) ? info_of(dtype).digits <= 53
      : statistic.kind == Wanted::sum
          ? is_inexact(dtype) || (Int128{array->length(axis)} << info_of(dtype).digits) >> 53 == 0
          : true;
  if (is_complex(dtype) || !is_exact || array->size() == 0) return nullptr;
  const NodePtr starts = flat_nonzero(differs_from_previous(groups.codes, false));
  if (starts->size() > std::min(most_runs, array->size() / shortest_run)) return nullptr;
  const bool is_narrow = computed_as(dtype) == DType::float32 && statistic.kind != Wanted::count;
  NodePtr result =
      statistic_of_runs(cast(array, is_narrow ? DType::float32 : DType::float64), axis, starts,
                        gather_nearby(groups.codes, 0, starts), groups.count, statistic);
  return is_inexact(statistic_dtype(statistic.kind, dtype)) ? result
                                                            : where(is_nan(result), 0, result);
}

/// This suits any labels and any numbers, but takes each element by itself.
NodePtr by_scattering(const NodePtr& array, int axis, const Groups& groups,
                      const Statistic& statistic) {
  const Shape shape = with_length(array->shape(), axis, groups.count);
  const Indices indices{{axis}, {groups.codes}, axis};
  const bool has_gaps = statistic.skips_nan && has_nan(array->dtype());
  const auto filled = [&](const NodePtr& values, const Number& neutral) {
    return has_gaps ? where(is_nan(array), neutral, values) : values;
  };
  const auto total = [&](const NodePtr& values) {
    return scatter_summed(shape, indices, filled(values, false));
  };
  const NodePtr counts = has_gaps ? scatter_summed(shape, indices, ~is_nan(array))
                                  : along_axis(groups.sizes(), axis, array->ndim());
  if (statistic.kind == Wanted::count) return broadcast_to(counts, shape);
  NodePtr result;
  if (is_extreme(statistic.kind)) {
    const Number start = beaten_by_all(array->dtype(), statistic.kind == Wanted::minimum);
    result =
        scatter_combined(ufunc_named(statistic.kind == Wanted::minimum ? "minimum" : "maximum"),
                         full({array->dtype(), shape}, start), indices, filled(array, start));
  } else {
    result =
        statistic.kind == Wanted::sum ? total(array) : total(in_double_precision(array)) / counts;
  }
  if (statistic.kind == Wanted::variance) {
    result =
        total(squared_magnitude(array - gather(result, indices))) /
        where(less(statistic.ddof, counts), counts - statistic.ddof, missing_value(DType::float64));
  }
  return has_nan(result->dtype()) && statistic.min_count > 0
             ? where(less(counts, statistic.min_count), missing_value(result->dtype()), result)
             : result;
}

NodePtr statistic_of_times(const NodePtr& times, int axis, const Groups& groups,
                           const Statistic& statistic) {
  const DType dtype = times->dtype();
  const auto of = [&](Wanted kind, const NodePtr& values) {
    return group_statistic(values, axis, groups, {kind});
  };
  const NodePtr is_gap = is_nan(times);
  NodePtr counts = of(Wanted::sum, ~is_gap);
  if (statistic.kind == Wanted::count) return counts;
  NodePtr result;
  if (is_extreme(statistic.kind)) {
    const Number start = beaten_by_all(DType::int64, statistic.kind == Wanted::minimum);
    result = times_from(of(statistic.kind, where(is_gap, start, steps_in(times))), dtype);
  } else if (is_timedelta(dtype)) {
    result = times_from(of(Wanted::sum, where(is_gap, 0, steps_in(times))), dtype);
    if (statistic.kind == Wanted::mean) result = result / each("maximum", counts, 1);
  } else {
    const NodePtr first = statistic_of_times(times, axis, groups, {Wanted::minimum});
    result = first + statistic_of_times(times - gather(first, {{axis}, {groups.codes}, axis}), axis,
                                        groups, statistic);
  }
  NodePtr is_missing = less(counts, statistic.min_count);
  if (!statistic.skips_nan) is_missing = is_missing | of(Wanted::maximum, is_gap);
  return where(is_missing, missing_value(dtype), result);
}

NodePtr statistic_of_text(const NodePtr& array, int axis, const Groups& groups,
                          const Statistic& statistic) {
  const auto of_numbers = [&](const Term& numbers) {
    return group_statistic(where(is_nan(array), missing_value(DType::float64), numbers), axis,
                           groups, statistic);
  };
  if (statistic.kind == Wanted::count) return of_numbers(0);
  const RankedText text(array);
  const NodePtr ranks = of_numbers(text.ranks);
  const NodePtr found = clipped(where(is_nan(ranks), 0, ranks), 0, text.distinct->size() - 1);
  return where(is_nan(ranks), missing_value(DType::text), text.at(cast(found, DType::int64)));
}

}  // namespace

NodePtr Groups::sizes() const {
  return scatter_summed({count}, {{0}, {codes}}, constant(true, DType::int64));
}

DType statistic_dtype(Statistic::Kind kind, DType elements) {
  const bool is_defined = is_number(elements) || kind == Wanted::count || is_extreme(kind) ||
                          (is_time(elements) && kind == Wanted::mean) ||
                          (is_timedelta(elements) && kind == Wanted::sum);
  if (!is_defined) throw_undefined_for(elements);
  switch (kind) {
    case Wanted::count: return DType::int64;
    case Wanted::sum: return accumulated_dtype(elements);
    case Wanted::mean: return is_time(elements) ? elements : inexact_dtype(elements);
    case Wanted::variance: return real_part_of(inexact_dtype(elements));
    default: return elements;
  }
}

NodePtr group_statistic(const NodePtr& array, int axis, const Groups& groups,
                        const Statistic& statistic) {
  const DType dtype = statistic_dtype(statistic.kind, array->dtype());
  if (statistic.kind == Wanted::count && (!statistic.skips_nan || !can_have_gaps(array->dtype())))
    return broadcast_to(along_axis(groups.sizes(), axis, array->ndim()),
                        with_length(array->shape(), axis, groups.count));
  if (is_time(array->dtype())) return statistic_of_times(array, axis, groups, statistic);
  if (is_text(array->dtype())) return statistic_of_text(array, axis, groups, statistic);
  const NodePtr result = by_runs(array, axis, groups, statistic);
  return cast(result ? result : by_scattering(array, axis, groups, statistic), dtype);
}

NodePtr group_medians(const NodePtr& values, const Groups& groups) {
  const DType dtype = inexact_dtype(values->dtype());
  if (values->size() == 0) return broadcast_to(missing_value(dtype), {groups.count});
  const NodePtr order = lexical_positions({values, groups.codes});
  const NodePtr sizes = groups.sizes();
  const NodePtr starts = accumulate(ufunc_named("add"), sizes, 0, {}) - sizes;
  const auto at_half = [&](const NodePtr& length) {
    const NodePtr ranks = clipped(starts + each("floor_divide", length, 2), 0, values->size() - 1);
    return cast(gather_rows(values, gather_rows(order, ranks)), dtype);
  };
  return where(equal(sizes, 0), missing_value(dtype), (at_half(sizes - 1) + at_half(sizes)) / 2);
}

NodePtr reduce_each_group(const NodePtr& array, int axis, const Groups& groups,
                          const ReduceMembers& reduce) {
  if (groups.count == 0)
    return reduce(expand_dims(array, axis + 1), constant(true, DType::boolean));
  const NodePtr sizes = materialized(groups.sizes());
  const NodePtr order = materialized(sorting_positions(groups.codes));
  const NodePtr starts = materialized(accumulate(ufunc_named("add"), sizes, 0, {}) - sizes);
  const auto longest = static_cast<Index>(integer_value(exec::read_number(reduce_max(sizes, {}))));
  const bool are_alike = Int128{longest} * groups.count <= 2 * Int128{array->length(axis)};
  // Each batch has groups within a factor of two in size, so padding at most doubles the work.
  std::vector<NodePtr> batches;
  std::vector<NodePtr> results;
  for (Index most = longest; most > 0; most = are_alike ? 0 : most / 2) {
    const Index least = are_alike || most == 1 ? 0 : most / 2 + 1;
    const NodePtr batch = flat_nonzero(less_equal(least, sizes) & less_equal(sizes, most));
    if (batch->size() == 0) continue;
    const NodePtr size = expand_dims(gather_nearby(sizes, 0, batch), 1);
    const NodePtr places =
        expand_dims(gather_nearby(starts, 0, batch), 1) + each("minimum", counting(most), size - 1);
    const NodePtr members = gather_rows(order, each("maximum", places, 0));
    const NodePtr is_member = less(counting(most), size);
    results.push_back(reduce(
        gather(array, {{axis}, {members}, axis}),
        reshape(is_member, followed_by(is_member->shape(), Shape(array->ndim() - axis - 1, 1)))));
    batches.push_back(batch);
  }
  if (results.size() == 1) return results[0];
  const int place = axis + results[0]->ndim() - array->ndim();
  return gather(concatenate(std::move(results), place),
                {{place}, {sorting_positions(concatenate(std::move(batches), 0))}, place});
}

}  // namespace ndc::algorithms
