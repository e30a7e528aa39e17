#include "engine/algorithms/gather/advanced_indexing.h"
#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/gather/scatter.h"
#include "engine/algorithms/sort/distinct.h"
#include "engine/algorithms/sort/searching.h"
#include "engine/algorithms/statistics/grouped.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/scipy/ndimage/arguments.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library::ndimage {
namespace {

/// The elements of `input` in groups, from the arguments `labels` and `index`.
class Objects {
 public:
  explicit Objects(const Arguments& given) : values_(real_input(given)) {
    if (!given.has("labels")) {
      inside_ = full({DType::boolean, values_->shape()}, true);
      return;
    }
    const std::vector<NodePtr> both = broadcast_together({values_, given.array("labels")});
    values_ = both[0];
    const NodePtr index = given.array_or_null("index");
    if (!index || index->ndim() == 0) {
      inside_ = index ? equal(both[1], index) : less(0, both[1]);
    } else {
      group_by(both[1], index);
    }
  }

  /// For the labels from 1 to `count`.
  Objects(const NodePtr& labels, Index count) : values_(labels) {
    group_by(labels, counting(count) + 1);
  }

  const NodePtr& values() const { return values_; }
  bool is_single() const { return !chosen_; }

  // These give a value for each group. A group without elements has no extreme, so it gets 0.

  NodePtr sizes() const { return sums(constant(true, DType::int64)); }

  NodePtr sums(const NodePtr& terms) const {
    return is_single() ? reduce_sum(where(inside_, terms, constant(false, terms->dtype())), {})
                       : scatter_summed({count_}, {{0}, {codes_}}, terms);
  }

  NodePtr means(const NodePtr& terms) const { return sums(in_double_precision(terms)) / sizes(); }

  /// Among several objects, SciPy's minimum skips NaN.
  NodePtr extremes(const NodePtr& array, bool is_maximum) const {
    if (is_single()) {
      const NodePtr inside = selected(array, inside_);
      if (inside->size() == 0) throw Error("no element has that label, so there is no extreme");
      return (is_maximum ? reduce_max : reduce_min)(inside, {});
    }
    const Statistic statistic{is_maximum ? Statistic::Kind::maximum : Statistic::Kind::minimum,
                              !is_maximum};
    return where(less(0, sizes()),
                 group_statistic(flattened(array), 0, {flattened(codes_), count_}, statistic),
                 constant(false, array->dtype()));
  }

  NodePtr medians() const {
    const NodePtr values = selected(values_, inside_);
    return is_single() ? to_array(call("median", {values}))
                       : group_medians(values, {selected(codes_, inside_), count_});
  }

  /// For each element, the value of its group.
  NodePtr per_element(const NodePtr& per_group) const {
    return is_single() ? per_group : gather_rows(per_group, codes_);
  }

  /// The values of the groups, as `index` lists them.
  NodePtr per_index(const NodePtr& per_group) const {
    return is_single() ? per_group : gather_rows(per_group, chosen_);
  }

 private:
  /// Group 0 has the elements that were not asked for.
  void group_by(const NodePtr& labels, const NodePtr& index) {
    if (index->size() == 0) {
      codes_ = zeros({DType::int64, labels->shape()});
      chosen_ = zeros({DType::int64, index->shape()});
    } else if (!group_by_offset(labels, index)) {
      const NodePtr wanted = distinct_values(index);
      count_ = wanted->size() + 1;
      const auto code_of = [&](const NodePtr& label) {
        const NodePtr after = insertion_points(wanted, label, Side::right);
        return where(less(insertion_points(wanted, label, Side::left), after), after, 0);
      };
      codes_ = code_of(labels);
      chosen_ = code_of(index);
    }
    inside_ = less(0, codes_);
  }

  /// Integers that lie close together need no search.
  bool group_by_offset(const NodePtr& labels, const NodePtr& index) {
    if (!can_cast(labels->dtype(), DType::int64) || !can_cast(index->dtype(), DType::int64))
      return false;
    const auto [least, greatest] = extremes_of(index);
    const Int128 low = integer_value(least);
    const Int128 high = integer_value(greatest);
    if (high - low > 4 * Int128{index->size()} + 1024) return false;
    count_ = static_cast<Index>(high - low + 2);
    const CurrentSpan wraps_only_where_unused({});
    const auto code_of = [&](const NodePtr& label) {
      const NodePtr wide = cast(label, DType::int64);
      return where(less_equal(Number(low), wide) & less_equal(wide, Number(high)),
                   wide - Number(low) + 1, 0);
    };
    codes_ = code_of(labels);
    chosen_ = code_of(index);
    return true;
  }

  NodePtr values_;
  NodePtr inside_;  ///< Bools: whether each element is in a group that was asked for.
  NodePtr codes_;   ///< Each element's group. This and the next are null for a single object.
  NodePtr chosen_;  ///< The group of each item of `index`.
  Index count_ = 1;
};

NodePtr object_sums(const Objects& objects) {
  return objects.sums(objects.is_single() ? objects.values()
                                          : in_double_precision(objects.values()));
}

NodePtr object_means(const Objects& objects) { return objects.means(objects.values()); }

NodePtr object_variances(const Objects& objects) {
  return objects.means(
      squared_magnitude(objects.values() - objects.per_element(object_means(objects))));
}

template <NodePtr (*Measure)(const Objects&)>
Value measured(const Arguments& given) {
  const Objects objects(given);
  return objects.per_index(Measure(objects));
}

template <bool IsMaximum>
NodePtr object_extremes(const Objects& objects) {
  return objects.extremes(objects.values(), IsMaximum);
}

/// The numbers that each object has in each of the arrays.
std::vector<std::vector<Number>> read_columns(const Objects& objects,
                                              std::vector<NodePtr> columns) {
  for (NodePtr& column : columns) column = objects.per_index(column);
  require_sequence_length(columns.empty() ? 0 : columns[0]->size());
  exec::compute(columns);
  std::vector<std::vector<Number>> numbers;
  std::ranges::transform(columns, std::back_inserter(numbers), exec::read_numbers);
  return numbers;
}

/// A tuple of coordinates, or a list of those.
Value points_of(const Objects& objects, const std::vector<NodePtr>& coordinates) {
  const auto columns = read_columns(objects, coordinates);
  std::vector<Value> points(columns.empty() ? 1 : columns[0].size());
  for (std::size_t object = 0; object < points.size(); ++object) {
    std::vector<Value> point;
    point.reserve(columns.size());
    for (const std::vector<Number>& column : columns) point.emplace_back(column[object]);
    points[object] = tuple_of(std::move(point));
  }
  return objects.is_single() ? points[0] : list_of(std::move(points));
}

Value center_of_mass(const Arguments& given) {
  const Objects objects(given);
  const NodePtr values = in_double_precision(objects.values());
  const NodePtr masses = objects.sums(values);
  std::vector<NodePtr> centres;
  centres.reserve(values->ndim());
  for (int axis = 0; axis < values->ndim(); ++axis)
    centres.push_back(objects.sums(values * counting_along(axis, values->shape())) / masses);
  return points_of(objects, centres);
}

template <bool IsMaximum>
Value extreme_position(const Arguments& given) {
  const Objects objects(given);
  const NodePtr& values = objects.values();
  const NodePtr is_extreme =
      equal_or_both_nan(values, objects.per_element(object_extremes<IsMaximum>(objects)));
  const NodePtr positions = reshape(counting(values->size()), values->shape());
  return points_of(objects,
                   unraveled(objects.extremes(where(is_extreme, positions, values->size()), false),
                             values->shape()));
}

Value find_objects(const Arguments& given) {
  const NodePtr labels = real_input(given);
  if (is_inexact(labels->dtype()))
    throw type_error("labels are integers, but these are of {}", labels->dtype());
  Index count = given.index("max_label");
  if (count < 1) count = std::max<Index>(read_index(reduce_max(labels, {})), 0);
  require_sequence_length(count);
  // Only the ends of each run of a label can be the ends of its box.
  const NodePtr rows = with_ndim(labels, 1);
  const int last = rows->ndim() - 1;
  const NodePtr padded = zero_padded(rows, last, 1, 1);
  const NodePtr is_end = not_equal(rows, 0) & (not_equal(rows, slice_along(padded, last, 0, -2)) |
                                               not_equal(rows, slice_along(padded, last, 2)));
  const NodePtr ends = materialized(flat_nonzero(is_end));
  const Objects objects(materialized(selected(rows, is_end)), count);
  std::vector<NodePtr> bounds{objects.sizes()};
  for (const NodePtr& positions : unraveled(ends, labels->shape())) {
    bounds.push_back(objects.extremes(positions, false));
    bounds.push_back(objects.extremes(positions, true) + 1);
  }
  const auto columns = read_columns(objects, bounds);
  std::vector<Value> boxes(count);
  for (Index object = 0; object < count; ++object) {
    const auto bound = [&](int column) {
      return static_cast<Index>(integer_value(columns[column][object]));
    };
    std::vector<Value> box;
    box.reserve(labels->ndim());
    for (int axis = 0; axis < labels->ndim(); ++axis)
      box.emplace_back(Slice{bound(2 * axis + 1), bound(2 * axis + 2)});
    if (bound(0) > 0) boxes[object] = tuple_of(std::move(box));
  }
  return list_of(std::move(boxes));
}

}  // namespace

Builtins measurement_functions() {
  constexpr std::string_view by_label = "input, labels:aligned=None, index:array=None";
  return {
      {"ndimage.sum_labels ndimage.sum", by_label,
       "The sum over each object whose label is in `index`. Without that, it is over all objects "
       "together.",
       "ndimage.sum_labels([5, 6, 7, 8], [1, 1, 0, 2], [1, 2])", measured<object_sums>},
      {"ndimage.mean", by_label, "The mean of each.",
       "ndimage.mean([5, 6, 7, 8], [1, 1, 0, 2], [1, 2])", measured<object_means>},
      {"ndimage.variance", by_label, "The variance of each.",
       "ndimage.variance([5, 6, 7, 8], [1, 1, 0, 2], [1, 2])", measured<object_variances>},
      {"ndimage.standard_deviation", by_label, "The standard deviation of each.",
       "ndimage.standard_deviation([5, 6, 7, 8], [1, 1, 0, 2], 1)",
       [](const Arguments& given) {
         return each("sqrt", to_array(measured<object_variances>(given)));
       }},
      {"ndimage.minimum", by_label, "The least value of each.",
       "ndimage.minimum([5, 6, 7, 8], [1, 1, 0, 2], [1, 2])", measured<object_extremes<false>>},
      {"ndimage.maximum", by_label, "The greatest value of each.",
       "ndimage.maximum([5, 6, 7, 8], [1, 1, 0, 2], [1, 2])", measured<object_extremes<true>>},
      {"ndimage.median", by_label, "The median of each.",
       "ndimage.median([5, 6, 7, 8], [1, 1, 0, 2], [1, 2])",
       [](const Arguments& given) {
         const Objects objects(given);
         return objects.per_index(objects.medians());
       }},
      {"ndimage.minimum_position", by_label, "Where each first has its least value.",
       "ndimage.minimum_position([5, 6, 7, 8], [1, 1, 0, 2], [1, 2])", extreme_position<false>},
      {"ndimage.maximum_position", by_label, "Where each first has its greatest value.",
       "ndimage.maximum_position([5, 6, 7, 8], [1, 1, 0, 2], [1, 2])", extreme_position<true>},
      {"ndimage.extrema", by_label,
       "The least and the greatest value of each, and their positions.",
       "ndimage.extrema([5, 6, 7, 8], [1, 1, 0, 2], 1)",
       [](const Arguments& given) {
         return tuple_of({measured<object_extremes<false>>(given),
                          measured<object_extremes<true>>(given), extreme_position<false>(given),
                          extreme_position<true>(given)});
       }},
      {"ndimage.center_of_mass", by_label, "The mean position of each, weighted by the values.",
       "ndimage.center_of_mass([1, 3, 7, 8], [1, 1, 0, 2], [1, 2])", center_of_mass},
      {"ndimage.find_objects", "input, max_label=0",
       "The slices around each label from 1, or None for one that is not there.",
       "ndimage.find_objects([1, 1, 0, 2])", find_objects},
  };
}

}  // namespace ndc::library::ndimage
