#include "engine/algorithms/gather/advanced_indexing.h"
#include "engine/algorithms/sort/keys.h"
#include "engine/algorithms/sort/searching.h"
#include "engine/algorithms/sort/sorting.h"
#include "engine/algorithms/sort/text_ranks.h"
#include "engine/graph/conversion.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

/// The stable ones come first.
constexpr std::string_view sort_kinds = "stable mergesort quicksort heapsort introselect";
constexpr int stable_kinds = 2;

/// Reverses the order of all values but NaN, and undoes itself.
NodePtr order_reversed(const NodePtr& array) {
  if (is_time(array->dtype())) {
    const NodePtr reversed = -times_from(steps_in(array), DType::timedelta64);
    return times_from(steps_in(reversed), array->dtype());
  }
  return is_inexact(array->dtype()) ? -array : ~array;
}

/// `work` on the chosen axis, as the last.
template <class Work>
Value along_chosen_axis(const Arguments& given, Work work) {
  if (given.has("kind")) given.choice("kind", sort_kinds);
  const auto [array, axis] = given.array_and_axis();
  return move_axis(work(move_axis(array, axis, -1)), -1, axis);
}

Value sort(const Arguments& given) {
  return along_chosen_axis(given, [&](const NodePtr& rows) {
    const bool is_stable = (given.has("stable") && given.flag("stable")) ||
                           (given.has("kind") && given.choice("kind", sort_kinds) < stable_kinds);
    const auto arranged = is_stable ? stably_sorted : sorted;
    if (given.flag("descending") && is_text(rows->dtype())) return reversed_along(sorted(rows), -1);
    return given.flag("descending") ? order_reversed(arranged(order_reversed(rows)))
                                    : arranged(rows);
  });
}

Value argsort(const Arguments& given) {
  return along_chosen_axis(given, [&](const NodePtr& rows) {
    const NodePtr keys = is_text(rows->dtype()) ? RankedText(rows).ranks : rows;
    return sorting_positions(given.flag("descending") ? order_reversed(keys) : keys);
  });
}

Value partition(const Arguments& given,
                NodePtr (*work)(const NodePtr&, const std::vector<Index>&)) {
  return along_chosen_axis(given, [&](const NodePtr& rows) {
    std::vector<Index> ranks = given.get("kth", to_many_indices);
    const Index length = rows->length(-1);
    for (Index& rank : ranks) {
      if (rows->size() > 0 && (rank < -length || rank >= length))
        throw given.error("kth", "kth is {}, but the axis has length {}", rank, length);
      rank += rank < 0 ? length : 0;
    }
    return work(rows, ranks);
  });
}

Value lexsort(const Arguments& given) {
  // Each key keeps its own dtype, in which no two values merge.
  std::vector<NodePtr> keys = given.get({}, to_arrays);
  if (keys.empty()) throw given.error({}, "there are no keys to sort by");
  for (NodePtr& key : keys) key = is_number(key->dtype()) ? key : ranking_keys(key);
  const int axis = given.axis(stack(keys, 0)->ndim() > 1 ? keys[0] : given.array_of_ndim({}, 2));
  for (NodePtr& key : keys) key = move_axis(key, axis, -1);
  return move_axis(lexical_positions(keys), -1, axis);
}

Value topk(const Arguments& given) {
  const auto [array, axis] = given.array_and_axis();
  const Index count = given.count("k");
  if (count > array->length(axis))
    throw given.error("k", "k is {}, but axis {} has length {}", count, axis, array->length(axis));
  const std::vector<NodePtr> found = largest(move_axis(array, axis, -1), count);
  return named_tuple({"values indices"},
                     {move_axis(found[0], -1, axis), move_axis(found[1], -1, axis)});
}

Value searchsorted(const Arguments& given) {
  NodePtr table = given.array_of_ndim({}, 1, 1);
  if (given.has("sorter")) {
    const NodePtr order = given.array("sorter");
    if (order->shape() != table->shape())
      throw given.error("sorter", "a sorter of shape {} does not fit an array of shape {}",
                        order->shape(), table->shape());
    table = indexed(table, {order});
  }
  return insertion_points(table, given.array("v"),
                          static_cast<Side>(given.choice("side", "left right")));
}

}  // namespace

Builtins sorting_functions() {
  constexpr std::string_view whole = "a, axis=-1, kind=None, *, stable=None, descending=False";
  constexpr std::string_view partial = "a, kth, axis=-1, kind='introselect'";
  return {
      {"sort", whole,
       "The elements in order, with NaN last. As a whole statement, `a.sort()` rebinds `a`.",
       "sort([3, nan, 1])", sort, Method::transform,
       Traits{.form = Form::changes_receiver, .orders_elements = true}},
      {"argsort", whole, "The positions that would sort the array. It is always stable.",
       "argsort([30, 10, 20])", argsort, Method::transform,
       Traits{.orders_elements = true, .keeps_names_in_python = true}},
      {"lexsort", "keys:paired, axis=-1",
       "The positions that sort by the last key, then by the one before it.",
       "lexsort(([3, 2, 1], [1, 0, 1]))", lexsort},
      {"sort_complex", "a", "`sort`, giving complex numbers.", "sort_complex([2, 1 + 1j])",
       [](const Arguments& given) {
         const NodePtr array = given.array_of_ndim({}, 1);
         const bool is_short = array->dtype() == DType::complex64 ||
                               (is_integer(array->dtype()) && itemsize(array->dtype()) <= 2);
         return cast(sorted(array), is_short ? DType::complex64 : DType::complex128);
       }},
      {"partition", partial,
       "Puts the kth smallest element at `kth`, with none larger before it or smaller after. As a "
       "whole statement, `a.partition(k)` rebinds `a`.",
       "partition([9, 1, 5, 3], 1)[1]",
       [](const Arguments& given) { return partition(given, partitioned); }, Method::transform,
       Traits{Form::changes_receiver}},
      {"argpartition", partial, "The positions that would partition the array.",
       "argpartition([9, 1, 5, 3], 1)[1]",
       [](const Arguments& given) { return partition(given, partitioning_positions); },
       Method::transform},
      {"topk", "x, k, axis=-1",
       "The `values` and `indices` of the k largest elements, largest first. NaN is largest, and "
       "the earlier of equals wins.",
       "topk([5, 9, 1, 7], 2)", topk, Method::transform, Traits{.keeps_names_in_python = true}},
      {"searchsorted", "a, v:array, side='left', sorter:array=None",
       "Where each value would go in a sorted array.", "searchsorted([10, 20, 30], [5, 20, 25])",
       searchsorted},
  };
}

}  // namespace ndc::library
