#include "engine/algorithms/scan/scan.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/exec/configuration.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/table.h"
#include "engine/library/xarray/grouping.h"

namespace ndc::library {
namespace {

/// Akinshin's weighted form of the linear estimator, as xarray has it. `rows` and `weights` have
/// the same shape.
NodePtr weighted_quantiles(const NodePtr& rows, const NodePtr& weights, const NodePtr& q) {
  if (exec::holds_anywhere(~(less_equal(0, q) & less_equal(q, 1))))
    throw Error("q must be from 0 to 1");
  const NodePtr order = materialized(sorting_positions(rows));
  const auto in_order = [&](const NodePtr& array) {
    return in_double_precision(to_array(call("take_along_axis", {array, order})));
  };
  const NodePtr sorted_weights = materialized(in_order(weights));
  const NodePtr shares = sorted_weights / reduce_sum(sorted_weights, along(-1, true));
  const NodePtr effective_count = 1 / reduce_sum(shares * shares, along(-1, true));
  const NodePtr place =
      (effective_count - 1) * reshape(q, followed_by(q->shape(), Shape(rows->ndim(), 1)));
  const NodePtr ends = zero_padded(accumulate(ufunc_named("add"), shares, rows->ndim() - 1, {}),
                                   rows->ndim() - 1, 1, 0);
  const NodePtr parts = differences(clipped(ends * effective_count - place, 0, 1), -1);
  return reduce_sum(where(equal(parts, 0), 0, parts * in_order(rows)), along(-1));
}

class Weighted final : public Grouping {
 public:
  explicit Weighted(const Arguments& given) : Grouping(array_or_dataset(given[{}])) {
    const Value& weights = given["weights"];
    weights_ = weights.is<std::string>() ? dataset().coordinate(to_string(weights))
                                         : matched_variable(dataset(), "", weights);
    if (has_name(weights_.dims, ""))
      throw given.error("weights", "the weights need names for their dimensions")
          .hint("write named(w, NAMES)");
    given.get("weights",
              [&](const Value& /*weights*/) { require_lengths_of(dataset(), weights_, "weight"); });
    if (weights_.data->dtype() == DType::boolean) weights_.data = cast(weights_.data, DType::int64);
    if (!exec::settings().headers_only && exec::holds_anywhere(is_nan(weights_.data)))
      throw given.error("weights", "the weights have gaps")
          .hint("give those no weight: w.fillna(0)");
  }

  std::string description() const override { return "weighted data"; }

  Value aggregated(const Aggregation& how, const std::optional<Strings>& chosen) const override {
    const Strings dims = chosen.value_or(dims_of_data(dataset()));
    return how.finished(
        dataset()
            .with_data_along(
                dims,
                [&](const Variable& variable) -> std::optional<Variable> {
                  if (!variable.name.empty() && !is_number(variable.data->dtype()))
                    return std::nullopt;
                  // As in arithmetic, a variable gains the dimensions that only the weights have.
                  const Variable whole = broadcast_along(dataset(), variable, weights_.dims);
                  return how.result_for(variable, reduced(whole, whole.axes_of(dims), how),
                                        dims_without(whole.dims, dims));
                })
            .without_coordinates_along(dims));
  }

 private:
  NodePtr reduced(const Variable& variable, const Axes& axes, const Aggregation& how) const {
    const NodePtr& x = variable.data;
    const NodePtr weights = weights_.lined_up(variable.dims);
    const NodePtr counted_weights = broadcast_to(where(is_nan(x), 0, weights), x->shape());
    const auto total = [&](const NodePtr& terms) {
      return reduce_sum((how.skips_nan ? where(is_nan(x), 0, terms) : terms) * weights,
                        over_axes(axes, true));
    };
    const auto finish = [&](const NodePtr& result) {
      return reshape(result, reduced_shape(x->shape(), over_axes(axes)));
    };
    const NodePtr sum_of_weights = reduce_sum(counted_weights, over_axes(axes, true));
    const NodePtr weight = with_gaps(sum_of_weights, not_equal(sum_of_weights, 0));
    switch (how.kind) {
      case Aggregation::Kind::count: return finish(weight);
      case Aggregation::Kind::mean: return finish(total(x) / weight);
      case Aggregation::Kind::sum:
        return finish(has_nan(x->dtype()) && how.min_count > 0
                          ? with_gaps(total(x), reduce_any(~is_nan(x), over_axes(axes, true)))
                          : total(x));
      case Aggregation::Kind::std:
      case Aggregation::Kind::var:
        if (how.ddof != 0) throw Error("a weighted spread takes no ddof");
        return finish(how.from_statistic(total(squared_magnitude(x - total(x) / weight)) / weight));
      case Aggregation::Kind::median:
      case Aggregation::Kind::quantile: {
        if (how.q && to_string(how.method) != "linear")
          throw Error("a weighted quantile is always linear");
        const NodePtr result =
            weighted_quantiles(merge_last(x, axes), merge_last(counted_weights, axes),
                               how.q ? how.q : constant(0.5, DType::float64));
        return how.skips_nan ? result : with_gaps(result, ~reduce_any(is_nan(x), over_axes(axes)));
      }
      default:
        throw Error("weights go with mean, sum, std, var, median, quantile and sum_of_weights");
    }
  }

  Variable weights_;
};

}  // namespace

Builtins weighted_functions() {
  Builtins functions{
      {"weighted", "x, weights",
       "Weights for a `mean`, `sum`, `std`, `var`, `median` or `quantile` that follows. A gap has "
       "no weight.",
       "named([1, nan, 4], 'lat').weighted(named([2, 5, 1], 'lat')).mean()",
       [](const Arguments& given) { return ObjectPtr(std::make_shared<Weighted>(given)); }},
      {"grouped.sum_of_weights", "g, dim=None", "After `weighted`: the weight of what is no gap.",
       "named([1, nan, 4], 'lat').weighted(named([2, 5, 1], 'lat')).sum_of_weights()",
       [](const Arguments& given) {
         const auto& weighted = receiver_as<Weighted>(given);
         return weighted.aggregated(Aggregation::named("count"),
                                    dims_argument(given, weighted.dataset()));
       }},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
