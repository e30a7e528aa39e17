#include "engine/algorithms/statistics/grouped.h"
#include "engine/algorithms/statistics/rolling.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/members.h"
#include "engine/library/table.h"
#include "engine/library/xarray/grouping.h"

namespace ndc::library {
namespace {

struct DimensionWindow {
  std::string dim;
  Index length;
  Index before = 0;  ///< As in RollingWindow.
};

/// Windows along some dimensions.
class Windows : public Grouping {
 public:
  explicit Windows(const Arguments& given)
      : Grouping(array_or_dataset(given[{}])), has_unnamed_length_(given["dim"].is<Number>()) {
    NamedValues lengths =
        has_unnamed_length_ ? keyword_arguments(given) : mapping_argument(given, "dim");
    if (has_unnamed_length_) set_dataset(with_rows_named(dataset()));
    if (has_unnamed_length_ && dataset().has_dim(Dataset::rows))
      lengths.emplace_back(Dataset::rows, given["dim"]);
    if (lengths.empty() || (has_unnamed_length_ && lengths.size() > 1))
      throw Error("{0} needs a dimension and a length, as in x.{0}(time=7)", given.function_name());
    for (const auto& [dim, length] : lengths) {
      dataset().length(dim);
      if (to_index(length) < 1)
        throw Error("the window along '{}' must have a length of at least 1", dim);
      windows.push_back({dim, to_index(length)});
      dims.push_back(dim);
    }
  }

  std::string description() const final {
    return formatted("windows along {}", joined(dims, " and "));
  }

  bool is_spelt_as_in_pandas() const final { return has_unnamed_length_; }

  std::vector<DimensionWindow> windows;
  Strings dims;

 protected:
  static void refuse_dims(const std::optional<Strings>& chosen) {
    if (chosen) throw Error("the reduction of a window takes no dim");
  }

 private:
  bool has_unnamed_length_;  ///< As for the rows of a table or a column.
};

/// An option for all the dimensions, or a dict with one for each.
Value option_along(const Value& option, const std::string& dim) {
  return option.is<GroupPtr>() ? subscript_of(option, dim) : option;
}

class Rolling final : public Windows {
 public:
  explicit Rolling(const Arguments& given)
      : Windows(given), min_periods_(given.optional("min_periods", to_index)) {
    if (min_periods_ && *min_periods_ < 1)
      throw given.error("min_periods", "min_periods must be at least 1");
    for (DimensionWindow& window : windows)
      window.before = to_flag(option_along(given["center"], window.dim)) ? window.length / 2
                                                                         : window.length - 1;
  }

  Value aggregated(const Aggregation& how, const std::optional<Strings>& chosen) const override {
    refuse_dims(chosen);
    return how.finished(
        dataset().with_data_along(dims, [&](const Variable& variable) -> std::optional<Variable> {
          if (!variable.name.empty() && !is_number(variable.data->dtype()))
            return dataset().form == Dataset::Form::table ? std::optional(variable) : std::nullopt;
          return how.result_for(variable, reduced(variable, how), variable.dims);
        }));
  }

  Value constructed(const Arguments& given) const {
    if (windows.size() != 1) throw Error("construct takes a window along one dimension");
    const Index stride = given.index("stride");
    return dataset()
        .with_data_along(dims,
                         [&](const Variable& variable) {
                           Variable result = variable.modified(all_windows(
                               variable.data, windows_of(variable), given["fill_value"]));
                           result.dims.push_back(given.get("window_dim", to_string));
                           return result;
                         })
        .selected({{dims[0], Slice{.step = stride}}})
        .value();
  }

 private:
  std::vector<RollingWindow> windows_of(const Variable& variable) const {
    std::vector<RollingWindow> own;
    for (const DimensionWindow& window : windows) {
      if (const std::optional<int> axis = variable.axis_of(window.dim))
        own.push_back({*axis, window.length, window.before});
    }
    return own;
  }

  /// With a new last axis for each window.
  static NodePtr all_windows(NodePtr array, const std::vector<RollingWindow>& own,
                             const Value& fill = {}) {
    for (const auto& [axis, length, before] : own)
      array = to_array(call("sliding_window_view",
                            {padded_with_gaps(array, axis, before, length - 1 - before, fill),
                             integer(length), integer(axis)}));
    return array;
  }

  NodePtr reduced(const Variable& variable, Aggregation how) const {
    const std::vector<RollingWindow> own = windows_of(variable);
    Index size = 1;
    for (const RollingWindow& window : own) size = element_count({size, window.length});
    const Index least = min_periods_.value_or(size);
    const DType dtype = variable.data->dtype() == DType::boolean
                            ? DType::float64
                            : dtype_with_gaps(variable.data->dtype());
    const auto rolled_by = [&](NodePtr values, const Statistic& statistic) {
      for (const RollingWindow& window : own) values = rolling_statistic(values, window, statistic);
      return values;
    };
    const NodePtr counts =
        rolled_by(cast(~is_nan(variable.data), DType::float64), {Statistic::Kind::sum});
    const NodePtr is_enough = less_equal(least, counts);
    if (how.kind == Aggregation::Kind::count) return with_gaps(counts, is_enough);
    how.min_count = 1;
    std::optional<Statistic> statistic = how.statistic();
    if (kind_of(dtype) == DTypeKind::real) {
      const bool is_narrow = computed_as(dtype) == DType::float32 && own.size() == 1;
      const NodePtr values = cast(variable.data, is_narrow ? DType::float32 : DType::float64);
      if (own.size() == 1 && statistic) {
        statistic->min_count = static_cast<double>(least);
        return cast(how.from_statistic(rolled_by(values, *statistic)), dtype);
      }
      if (own.size() == 1 && how.skips_nan &&
          (how.kind == Aggregation::Kind::median ||
           (how.q && how.q->ndim() == 0 && to_string(how.method) == "linear"))) {
        const double q = how.q ? to_real(how.q) : 0.5;
        if (!(q >= 0 && q <= 1)) throw Error("q must be from 0 to 1");
        return rolling_quantile(in_double_precision(values), own[0], q, least);
      }
      // These can go one dimension after another.
      if (statistic && !how.is_spread()) {
        if (how.kind == Aggregation::Kind::mean) statistic->kind = Statistic::Kind::sum;
        const NodePtr result = rolled_by(values, *statistic);
        return cast(
            with_gaps(how.kind == Aggregation::Kind::mean ? result / counts : result, is_enough),
            dtype);
      }
    }
    const NodePtr members = all_windows(variable.data, own);
    ReduceOptions options = over_axes(other_axes(c_order(variable.data->ndim()), members->ndim()));
    if (how.kind == Aggregation::Kind::all || how.kind == Aggregation::Kind::any)
      options.where = ~is_nan(members);
    return with_gaps(how.reduce(members, options), is_enough);
  }

  std::optional<Index> min_periods_;
};

class Coarsening final : public Windows {
 public:
  explicit Coarsening(const Arguments& given)
      : Windows(given),
        pads_(given.choice("boundary", "exact trim pad") == 2),
        keeps_end_(given.choice("side", "left right") == 1),
        of_coordinates_(Aggregation::named(given.get("coord_func", to_string))) {
    for (const DimensionWindow& window : windows) {
      if (given.choice("boundary", "exact trim pad") == 0 &&
          dataset().length(window.dim) % window.length != 0)
        throw Error("'{}' has length {}, which is no multiple of {}", window.dim,
                    dataset().length(window.dim), window.length)
            .hint("add boundary='trim' or boundary='pad'");
    }
  }

  Value aggregated(const Aggregation& how, const std::optional<Strings>& chosen) const override {
    refuse_dims(chosen);
    Dataset result = dataset()
                         .with_data_along(dims,
                                          [&](const Variable& variable) -> std::optional<Variable> {
                                            if (!how.applies_to(variable)) return std::nullopt;
                                            return how.result_for(variable, reduced(variable, how),
                                                                  variable.dims);
                                          })
                         .without_coordinates_along(dims);
    for (const Variable& variable : dataset().variables) {
      if (variable.role == Variable::Role::coordinate && !variable.axes_of(dims).empty() &&
          of_coordinates_.applies_to(variable))
        result.set(relabelled(variable, reduced(variable, of_coordinates_)));
    }
    return how.finished(std::move(result));
  }

 private:
  NodePtr reduced(const Variable& variable, const Aggregation& how) const {
    NodePtr array = variable.data;
    Shape shape;
    Axes inner;
    for (int axis = 0; axis < array->ndim(); ++axis) {
      const auto window = std::ranges::find(windows, variable.dims[axis], &DimensionWindow::dim);
      const Index length = array->length(axis);
      if (window == windows.end()) {
        shape.push_back(length);
        continue;
      }
      const Index count = pads_ ? ceil_div(length, window->length) : length / window->length;
      const Index extra = element_count({count, window->length}) - length;
      array = pads_ ? padded_with_gaps(array, axis, keeps_end_ ? extra : 0, keeps_end_ ? 0 : extra)
                    : slice_along(array, axis, keeps_end_ ? -extra : 0,
                                  keeps_end_ ? length : length + extra);
      shape.insert(shape.end(), {count, window->length});
      inner.push_back(static_cast<int>(shape.size()) - 1);
    }
    return how.reduce(reshape(array, shape), over_axes(inner));
  }

  bool pads_;
  bool keeps_end_;
  Aggregation of_coordinates_;
};

}  // namespace

Builtins window_functions() {
  Builtins functions{
      {"rolling", "x, dim=None, min_periods=None, center=False, **lengths",
       "Windows that end at each position, or have it as their centre. A reduction follows, which "
       "gives a gap for fewer than `min_periods` values, by default a full window.",
       "named([1, 2, 4, 8], 't').rolling(t=2).mean()",
       [](const Arguments& given) { return ObjectPtr(std::make_shared<Rolling>(given)); },
       Method::opaque, Traits{.keeps_names_in_python = true}},
      {"grouped.construct", "g, window_dim, stride=1, fill_value=None",
       "After `rolling`: the windows, along a new dimension.",
       "named([1, 2, 4], 't').rolling(t=2).construct('w')",
       [](const Arguments& given) { return receiver_as<Rolling>(given).constructed(given); }},
      {"coarsen", "x, dim=None, boundary='exact', side='left', coord_func='mean', **lengths",
       "Blocks that do not overlap. A reduction follows. `boundary` may be 'trim' or 'pad'.",
       "named([1, 2, 4, 8], 't').coarsen(t=2).sum()",
       [](const Arguments& given) { return ObjectPtr(std::make_shared<Coarsening>(given)); }},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
