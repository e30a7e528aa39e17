#include "engine/algorithms/gather/gather_along.h"
#include "engine/algorithms/scan/scan.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/graph/creation.h"
#include "engine/graph/views.h"
#include "engine/library/scipy/stats/samples.h"
#include "engine/library/table.h"

namespace ndc::library::stats {
namespace {

NodePtr running(std::string_view ufunc, const NodePtr& rows) {
  return accumulate(ufunc_named(ufunc), rows, rows->ndim() - 1, {});
}

/// Whether each element of rows that are not empty starts a run of equal ones.
NodePtr starts_run(const NodePtr& rows) {
  const NodePtr first =
      full({DType::boolean, with_length(rows->shape(), rows->ndim() - 1, 1)}, true);
  return concatenate(
      {first, ~equal_or_both_nan(slice_along(rows, -1, 1), slice_along(rows, -1, 0, -1))}, -1);
}

/// For each element, the position at which its run starts.
NodePtr run_starts(const NodePtr& rows) {
  return running("maximum", where(starts_run(rows), counting(rows->length(-1)), 0));
}

/// The ranks of sorted rows, from 0.
NodePtr ranks_in_order(const NodePtr& ordered, Ties ties) {
  const auto run_ends = [&] {
    return ordered->length(-1) - 1 - reversed_along(run_starts(reversed_along(ordered, -1)), -1);
  };
  switch (ties) {
    case Ties::average: return (run_starts(ordered) + run_ends()) / 2;
    case Ties::min: return run_starts(ordered);
    case Ties::max: return run_ends();
    default: return running("add", starts_run(ordered)) - 1;
  }
}

Value rankdata(const Arguments& given) {
  const auto ties = static_cast<Ties>(given.choice("method", "average min max dense ordinal"));
  const DType dtype = inexact_dtype(real_argument(given)->dtype());
  const auto [array, axis] = given.array_and_axis();
  const NodePtr ranks = ranks_in_rows(move_axis(array, axis, -1), ties, omits_nan(given, array));
  return move_axis(cast(ranks, dtype), -1, axis);
}

Value mode(const Arguments& given) {
  constexpr Fields fields{"mode count", "ModeResult"};
  const Samples samples(given);
  const NodePtr ordered = sorted(samples.rows());
  if (ordered->length(-1) == 0) {
    const NodePtr none = samples.result(samples.count());
    return named_tuple(fields, {none * not_a_number, cast(none, DType::int64)});
  }
  // The first place at which a run reaches the greatest length is in that of the smallest mode.
  NodePtr lengths = counting(ordered->length(-1)) + 1 - run_starts(ordered);
  if (samples.omits()) lengths = where(is_nan(ordered), 0, lengths);
  const NodePtr place = reduce_argmax(lengths, along(-1, true));
  const auto at_place = [&](const NodePtr& rows) {
    return samples.shaped(samples.from_rows(gather_along(rows, rows->ndim() - 1, place)));
  };
  return named_tuple(fields, {at_place(ordered), at_place(lengths)});
}

}  // namespace

NodePtr ranks_in_rows(const NodePtr& rows, Ties ties, bool omits) {
  if (rows->size() == 0) return in_double_precision(rows);
  const int last = rows->ndim() - 1;
  NodePtr ranks = sorting_positions(sorting_positions(rows));
  if (ties != Ties::ordinal) ranks = gather_along(ranks_in_order(sorted(rows), ties), last, ranks);
  ranks = in_double_precision(ranks) + 1;
  if (!has_nan(rows->dtype())) return ranks;
  return where(omits ? is_nan(rows) : reduce_any(is_nan(rows), along(-1, true)), not_a_number,
               ranks);
}

Builtins rank_functions() {
  return {
      {"stats.rankdata", "a, method='average', *, axis=None, nan_policy='propagate'",
       "The rank of each value, from 1. Ties get their average, min, max, dense or ordinal rank.",
       "stats.rankdata([5, 2, 5, 9])", rankdata, Method::accumulate},
      {"stats.mode", "a, axis=0, nan_policy='propagate', keepdims=False",
       "The smallest of the commonest values, and its count.", "stats.mode([5, 2, 5, 9])", mode,
       Method::reduce},
  };
}

}  // namespace ndc::library::stats
