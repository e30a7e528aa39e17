#include "engine/algorithms/gather/scatter.h"
#include "engine/algorithms/sort/distinct.h"
#include "engine/algorithms/sort/searching.h"
#include "engine/algorithms/sort/text_ranks.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

/// A value that any element of the dtype replaces, as a minimum or as a maximum.
Number beaten_by_all(DType dtype, bool as_minimum) {
  if (dtype == DType::boolean) return as_minimum;
  if (is_integer(dtype)) return as_minimum ? highest(dtype) : lowest(dtype);
  const double end = as_minimum ? infinite : -infinite;
  return is_complex(dtype) ? Number(ComplexNumber{end, end}) : Number(end);
}

Value groupby(const Arguments& given) {
  enum Statistic : std::uint8_t { mean, sum, count, min, max, deviation };
  const NodePtr x = given.array_of_ndim({}, 1);
  if (given["labels"].is<std::string>())
    throw given.error("labels", "the labels are an array, not a name")
        .hint("write groupby(t.price, t.region)");
  NodePtr labels = given.array_of_ndim("labels", 1, 1);
  if (is_text(labels->dtype())) labels = RankedText(labels).ranks;
  const int axis = given.axis(x);
  const auto statistic = static_cast<Statistic>(given.choice("how", "mean sum count min max std"));
  if (labels->size() != x->length(axis))
    throw given.error("labels", "there are {} for axis {}, which has length {}",
                      counted(labels->size(), "label"), axis, x->length(axis));

  const NodePtr names = distinct_values(labels);
  const NodePtr groups = materialized(insertion_points(names, labels, Side::left));
  const Shape shape = with_length(x->shape(), axis, names->size());
  const Indices indices{{axis}, {groups}, axis};
  const NodePtr counts =
      along_axis(scatter_summed(names->shape(), {{0}, {groups}}, constant(true, DType::int64)),
                 axis, x->ndim());
  const auto mean_of = [&](const NodePtr& values) {
    return scatter_summed(shape, indices, in_double_precision(values)) / counts;
  };
  const auto extreme_of = [&](const NodePtr& values, bool is_minimum) {
    return scatter_combined(
        ufunc_named(is_minimum ? "minimum" : "maximum"),
        full({values->dtype(), shape}, beaten_by_all(values->dtype(), is_minimum)), indices,
        values);
  };
  if ((statistic == min || statistic == max) && is_text(x->dtype())) {
    const RankedText text(x);
    return text.at(extreme_of(text.ranks, statistic == min));
  }
  if ((statistic == min || statistic == max) && is_time(x->dtype())) {
    const NodePtr extremes = times_from(extreme_of(steps_in(x), statistic == min), x->dtype());
    return where(extreme_of(is_nan(x), false), missing_value(x->dtype()), extremes);
  }
  if ((statistic == sum || statistic == mean) && is_timedelta(x->dtype())) {
    const NodePtr sums =
        times_from(scatter_summed(shape, indices, where(is_nan(x), 0, steps_in(x))), x->dtype());
    return where(extreme_of(is_nan(x), false), missing_value(x->dtype()),
                 statistic == sum ? sums : sums / counts);
  }
  if (!is_number(x->dtype()) && statistic != count)
    throw given.error({}, "the {} of {} is not defined", given.get("how", to_string), x->dtype());
  const DType inexact = inexact_dtype(x->dtype());
  switch (statistic) {
    case mean: return cast(mean_of(x), inexact);
    case sum: return cast(scatter_summed(shape, indices, x), accumulated_dtype(x->dtype()));
    case count: return broadcast_to(counts, shape);
    case deviation:
      return cast(each("sqrt", mean_of(squared_magnitude(x - gather(mean_of(x), indices)))),
                  real_part_of(inexact));
    default: return extreme_of(x, statistic == min);
  }
}

}  // namespace

Builtins groupby_functions() {
  return {
      {"groupby", "x, labels:labels, how='mean', axis=0",
       "The mean, sum, count, min, max or std of the slices that share a label: one slice for each "
       "of `unique(labels)`, which may be text.",
       "groupby([1, 10, 3, 20], [7, 9, 7, 9], 'mean')", groupby, Method::transform},
  };
}

}  // namespace ndc::library
