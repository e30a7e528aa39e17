#include <cmath>

#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/scan/scan.h"
#include "engine/algorithms/sort/searching.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/algorithms/statistics/grouped.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/materialize.h"
#include "engine/graph/creation.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/scipy/stats/samples.h"
#include "engine/library/table.h"
#include "engine/storage/buffer.h"

namespace ndc::library::stats {
namespace {

NodePtr bin_edges(const Arguments& given, const NodePtr& x) {
  const DType dtype = inexact_dtype(x->dtype());
  const NodePtr bins = real_argument(given, "bins");
  if (bins->size() != 1) return cast(given.array_of_ndim("bins", 1, 1), dtype);
  const Index count = to_index(reshape(bins, {}));
  if (count < 1) throw given.error("bins", "there must be at least one bin");
  require_memory_for("a table of the bins", ArrayType{dtype, {count}}.nbytes());
  NodePtr ends;
  if (given.has("range")) {
    ends = flattened(in_double_precision(real_argument(given, "range")));
    if (ends->size() != 2) throw given.error("range", "range must be a start and a stop");
  } else {
    const NodePtr values = in_double_precision(x);
    const NodePtr is_finite = each("isfinite", values);
    ends = stack({reduce_min(where(is_finite, values, infinite), {}),
                  reduce_max(where(is_finite, values, -infinite), {})},
                 0);
  }
  const std::vector<double> numbers = read_reals(ends);
  const double start = numbers[0];
  const double stop = numbers[1];
  if (!(start <= stop)) throw given.error("range", "the bins would run from {} to {}", start, stop);
  const double margin = start == stop ? 0.5 : 0;
  return cast(spaced_evenly(constant(start - margin, DType::float64),
                            constant(stop + margin, DType::float64), count + 1),
              dtype);
}

/// From 1, with 0 for what is below the first edge. The last bin also takes what rounds to its
/// upper edge, at a millionth of the narrowest bin.
NodePtr bin_numbers(const Arguments& given, const NodePtr& x, const NodePtr& edges) {
  const double narrowest = edges->size() < 2 ? 0 : to_real(reduce_min(differences(edges, 0), {}));
  if (!(narrowest > 0)) throw given.error("bins", "the edges of the bins must increase");
  const Value digits =
      integer(std::isinf(narrowest) ? 0 : static_cast<int>(-std::log10(narrowest)) + 6);
  const auto rounded = [&](const NodePtr& values) {
    return to_array(call("round", {values, digits}));
  };
  const NodePtr last = subscript_axis(edges, 0, -1);
  return insertion_points(edges, x, Side::right) -
         (less_equal(last, x) & equal(rounded(cast(x, edges->dtype())), rounded(last)));
}

NodePtr bin_medians(const NodePtr& values, const Groups& bins) {
  std::vector<NodePtr> rows;
  for (Index row = 0; row < values->length(0); ++row) {
    rows.push_back(group_medians(subscript_axis(values, 0, row), bins));
    exec::materialize(rows.back());
  }
  return stack(rows, 0);
}

/// Calls the program's function on the values of each bin. An empty bin gets NaN if that fails.
NodePtr by_function(const Value& function, const NodePtr& values, const Groups& bins) {
  require_sequence_length(Int128{bins.count} * values->length(0));
  const NodePtr ordered = gather(values, {{1}, {sorting_positions(bins.codes)}, 1});
  exec::materialize(ordered);
  const auto result_for = [&](const NodePtr& part) {
    return constant(to_real(call_value(function, {{{}, part}})), DType::float64);
  };
  NodePtr of_none = constant(not_a_number, DType::float64);
  try {
    of_none = result_for(zeros({DType::float64, {0}}));
  } catch (const Error& error) {
    if (error.exception_class() == ExceptionClass::none) throw;
  }
  const std::vector<Index> ends =
      to_many_indices(accumulate(ufunc_named("add"), bins.sizes(), 0, {}));
  std::vector<NodePtr> results;
  for (Index row = 0; row < values->length(0); ++row) {
    for (Index bin = 0; bin < bins.count; ++bin) {
      const bool is_wanted = bin > 0 && bin + 1 < bins.count && ends[bin] > ends[bin - 1];
      results.push_back(is_wanted
                            ? result_for(subscript(ordered, {row, Slice{ends[bin - 1], ends[bin]}}))
                            : of_none);
    }
  }
  return reshape(stack(results, 0), {values->length(0), bins.count});
}

/// Those before the median are in the order of Statistic::Kind.
constexpr std::array statistic_names =
    std::to_array<std::string_view>({"count", "sum", "mean", "std", "min", "max", "median"});

/// A built-in function of one of those names stands for it. Any other function is past the last.
std::size_t statistic_number(const Arguments& given) {
  if (given["statistic"].is<std::string>())
    return given.choice("statistic", joined({statistic_names.begin(), statistic_names.end()}, " "));
  const auto* const function = given["statistic"].as<const Builtin*>();
  return std::ranges::find(statistic_names, function != nullptr ? (*function)->name : "") -
         statistic_names.begin();
}

/// A column for each bin, and one on either side for what is outside them.
NodePtr statistic_of_bins(const Arguments& given, const NodePtr& values, const Groups& bins) {
  using enum Statistic::Kind;
  const std::size_t choice = statistic_number(given);
  if (choice == statistic_names.size()) return by_function(given["statistic"], values, bins);
  const NodePtr x = in_double_precision(values);
  if (choice > static_cast<std::size_t>(maximum)) return bin_medians(x, bins);
  const auto kind = static_cast<Statistic::Kind>(choice);
  if (kind == count)
    return broadcast_to(in_double_precision(bins.sizes()), {values->length(0), bins.count});
  // SciPy takes its extremes from a sort, in which NaN is the largest value.
  const NodePtr result =
      group_statistic(x, 1, bins, {kind, kind == minimum, kind == sum ? 0.0 : 1.0});
  return kind == variance ? each("sqrt", result) : result;
}

Value binned_statistic(const Arguments& given) {
  real_argument(given);
  const NodePtr x = given.array_of_ndim({}, 1, 1);
  if (exec::holds_anywhere(is_nan(x))) throw given.error({}, "a NaN belongs in no bin");
  const bool only_counts = statistic_number(given) == 0;
  if (given.has("values") || !only_counts) real_argument(given, "values");
  const NodePtr values = given.has("values") ? given.array_of_ndim("values", 1, 2) : x;
  if (values->length(-1) != x->size() && !only_counts)
    throw given.error("values", "x has {}, but values has shape {}", counted(x->size(), "element"),
                      values->shape());
  const NodePtr edges = bin_edges(given, x);
  const Groups bins{bin_numbers(given, x, edges), edges->size() + 1};
  const NodePtr table = slice_along(statistic_of_bins(given, with_ndim(values, 2), bins), 1, 1, -1);
  return named_tuple({"statistic bin_edges binnumber", "BinnedStatisticResult"},
                     {values->ndim() == 1 ? flattened(table) : table, edges, bins.codes});
}

}  // namespace

Builtins binning_functions() {
  return {
      {"stats.binned_statistic", "x:paired, values:paired, statistic='mean', bins=10, range=None",
       "The count, sum, mean, std, min, max, median or any function of the values in each bin of "
       "x.",
       "stats.binned_statistic([1, 2, 7, 9], [1, 2, 3, 5], 'sum', 2)", binned_statistic},
  };
}

}  // namespace ndc::library::stats
