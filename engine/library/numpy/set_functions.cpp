#include "engine/algorithms/gather/advanced_indexing.h"
#include "engine/algorithms/gather/masks.h"
#include "engine/algorithms/gather/scatter.h"
#include "engine/algorithms/scan/scan.h"
#include "engine/algorithms/sort/distinct.h"
#include "engine/algorithms/sort/searching.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/algorithms/sort/text_ranks.h"
#include "engine/exec/configuration.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/astype.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

/// The slices of an array along its first axis, grouped by value.
class DistinctRuns {
 public:
  DistinctRuns(const NodePtr& slices, bool needs_order, bool merges_nan) {
    if (slices->ndim() == 1 && !needs_order) {
      sorted_ = sorted(slices);
    } else {
      const NodePtr rows = merge_last(slices, other_axes({0}, slices->ndim()));
      order_ = rows->size() == 0 ? counting(rows->length(0))
                                 : lexical_positions(to_arrays(transpose(reversed_along(rows, 1))));
      sorted_ = gather_rows(slices, order_);
    }
    is_first_ = differs_from_previous(sorted_, merges_nan);
  }

  NodePtr values() const { return indexed(sorted_, {is_first_}); }
  NodePtr first_positions() const { return selected(order_, is_first_); }
  NodePtr inverse() const {
    return scatter_assigned(zeros(order_->type()), {{0}, {order_}},
                            accumulate(ufunc_named("add"), is_first_, 0, {}) - 1);
  }
  NodePtr counts() const {
    return differences(concatenate({flat_nonzero(is_first_), index_array({is_first_->size()})}, 0),
                       0);
  }

 private:
  NodePtr order_;
  NodePtr sorted_;
  NodePtr is_first_;
};

struct Wanted {
  bool positions = false;
  bool inverse = false;
  bool counts = false;
};

std::vector<NodePtr> unique_parts(const Arguments& given, const Wanted& wanted) {
  auto [array, axis] = given.array_and_axis();
  const bool needs_order = wanted.positions || wanted.inverse;
  if (!needs_order && !given.has("axis")) array = flattened_as_stored(given.array());
  // Sorting text finds its distinct strings anyway.
  const auto text = is_text(array->dtype()) ? std::optional<RankedText>(array) : std::nullopt;
  const DistinctRuns grouping(move_axis(text ? text->ranks : array, axis, 0), needs_order,
                              given.flag("equal_nan") && array->ndim() == 1);
  std::vector<NodePtr> parts{move_axis(grouping.values(), 0, axis)};
  if (text) parts[0] = text->at(parts[0]);
  if (wanted.positions) parts.push_back(grouping.first_positions());
  if (wanted.inverse)
    parts.push_back(given.has("axis") ? grouping.inverse()
                                      : reshape(grouping.inverse(), given.array()->shape()));
  if (wanted.counts) parts.push_back(grouping.counts());
  return parts;
}

Value unique(const Arguments& given) {
  return one_or_tuple(unique_parts(given, {given.flag("return_index"), given.flag("return_inverse"),
                                           given.flag("return_counts")}));
}

Value unique_with_fields(const Arguments& given, std::string_view fields, const Wanted& wanted) {
  const std::vector<NodePtr> parts = unique_parts(given, wanted);
  return named_tuple({fields}, {parts.begin(), parts.end()});
}

/// For many integers: a flag for each one in the set's range. Null if that is too wide.
NodePtr is_in_table(const NodePtr& values, const NodePtr& set) {
  const Settings& settings = exec::settings();
  const DType dtype = promote(values->dtype(), set->dtype());
  if (!is_integer(dtype) || dtype == DType::uint64 || values->size() < settings.tile_bytes / 8 ||
      settings.headers_only)
    return nullptr;
  const NodePtr members = cast(flattened(set), DType::int64);
  const auto [low, high] = extremes_of(members);
  const Int128 extent = integer_value(high) - integer_value(low) + 1;
  if (extent >= std::min<Int128>(Int128{8} * values->size(), 64 * settings.tile_bytes))
    return nullptr;
  const auto length = static_cast<Index>(extent);
  const CurrentSpan outside_may_wrap({});
  // The last flag is for all that is outside the range.
  const NodePtr flags = scatter_assigned(zeros({DType::boolean, {length + 1}}),
                                         {{0}, {members - low}}, constant(true, DType::boolean));
  const NodePtr offsets = cast(cast(values, DType::int64) - low, DType::uint64);
  return gather_rows(flags, cast(each("minimum", offsets, length), DType::int64));
}

NodePtr is_member(const NodePtr& values, const NodePtr& set) {
  constexpr Index most_compared_one_by_one = 8;
  if (is_datetime(values->dtype()) && is_text(set->dtype()))
    return is_member(values, as_type(set, values->dtype().with_step(TimeUnit::generic)));
  if (set->size() > most_compared_one_by_one) {
    // int64 and uint64 promote to float64, where neighbours merge.
    const bool merges = is_integer(values->dtype()) && is_integer(set->dtype()) &&
                        is_inexact(promote(values->dtype(), set->dtype()));
    if (merges)
      return is_member(values,
                       cast(selected(set, less_equal(Number(lowest(values->dtype())), set) &
                                              less_equal(set, Number(highest(values->dtype())))),
                            values->dtype()));
    if (NodePtr found = is_in_table(values, set)) return found;
    const NodePtr table = sorted(flattened(set));
    return equal(
        gather(table,
               {{0},
                {each("minimum", insertion_points(table, values, Side::left), table->size() - 1)}}),
        values);
  }
  NodePtr found = zeros({DType::boolean, values->shape()});
  for (Index index = 0; index < set->size(); ++index)
    found = found | equal(values, subscript(flattened(set), {index}));
  return found;
}

Value isin(const Arguments& given) {
  if (given.has("kind")) given.choice("kind", "sort table");
  const NodePtr found = is_member(given.array("element"), given.array("test_elements"));
  return given.flag("invert") ? ~found : found;
}

NodePtr set_argument(const Arguments& given, std::string_view name) {
  return given.flag("assume_unique") ? flattened(given.array(name))
                                     : distinct_values(given.array(name));
}

Value intersect1d(const Arguments& given) {
  const DType dtype = promote(given.array("ar1")->dtype(), given.array("ar2")->dtype());
  const NodePtr candidates = distinct_values(given.array("ar1", dtype));
  std::vector<NodePtr> parts{selected(candidates, is_member(candidates, given.array("ar2")))};
  for (const std::string_view name : {"ar1", "ar2"}) {
    if (!given.flag("return_indices")) break;
    const DistinctRuns grouping(flattened(given.array(name, dtype)), true, true);
    parts.push_back(selected(grouping.first_positions(), is_member(grouping.values(), parts[0])));
  }
  return one_or_tuple(parts);
}

NodePtr without(const NodePtr& set, const NodePtr& others) {
  return selected(set, ~is_member(set, others));
}

Value setxor1d(const Arguments& given) {
  const NodePtr first = set_argument(given, "ar1");
  const NodePtr second = set_argument(given, "ar2");
  return sorted(concatenate({without(first, second), without(second, first)}, 0));
}

}  // namespace

Builtins set_functions() {
  return {
      {"unique",
       "ar, return_index=False, return_inverse=False, return_counts=False, axis=None, *, "
       "equal_nan=True, sorted=True",
       "The different values or slices, sorted; if asked, also where each first appears, which one "
       "each element is, and how many there are.",
       "unique([3, 1, 3], return_counts=True)", unique},
      {"unique_values", "x", "The different values. No NaN equals another.",
       "unique_values([3, 3])", unique},
      {"unique_counts", "x", "`values` and `counts`.", "unique_counts([3, 1, 3]).counts",
       [](const Arguments& given) {
         return unique_with_fields(given, "values counts", {.counts = true});
       }},
      {"unique_inverse", "x", "`values` and `inverse_indices`.",
       "unique_inverse([3, 1, 3]).inverse_indices",
       [](const Arguments& given) {
         return unique_with_fields(given, "values inverse_indices", {.inverse = true});
       }},
      {"unique_all", "x", "`values`, `indices`, `inverse_indices` and `counts`.",
       "unique_all([3, 1, 3]).indices",
       [](const Arguments& given) {
         return unique_with_fields(given, "values indices inverse_indices counts",
                                   {true, true, true});
       }},
      {"isin", "element, test_elements:array, assume_unique=False, invert=False, *, kind=None",
       "Whether each element is among the test elements.", "isin([1, 2, 3], [3, 1])", isin,
       Method::call_on_first},
      {"intersect1d", "ar1, ar2:array, assume_unique=False, return_indices=False",
       "The sorted values that are in both; if asked, also where they first appear in each.",
       "intersect1d([3, 1, 2], [2, 3, 9])", intersect1d},
      {"union1d", "ar1, ar2:array", "The sorted values that are in either.",
       "union1d([3, 1], [2, 3])",
       [](const Arguments& given) {
         return distinct_values(
             concatenate({flattened(given.array("ar1")), flattened(given.array("ar2"))}, 0));
       }},
      {"setdiff1d", "ar1, ar2:array, assume_unique=False",
       "The sorted values that are only in the first.", "setdiff1d([3, 1, 2], [2])",
       [](const Arguments& given) {
         return without(set_argument(given, "ar1"), given.array("ar2"));
       }},
      {"setxor1d", "ar1, ar2:array, assume_unique=False",
       "The sorted values that are in exactly one.", "setxor1d([1, 2], [2, 3])", setxor1d},
  };
}

}  // namespace ndc::library
