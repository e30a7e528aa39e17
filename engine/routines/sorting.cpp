#include "engine/routines/sorting.h"

#include <algorithm>

#include "engine/core/buffer.h"
#include "engine/core/interrupt.h"
#include "engine/exec/holding.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/routines/advanced_indexing.h"
#include "engine/routines/lanes.h"
#include "engine/routines/ordering.h"

namespace ndc {
namespace {

template <class T>
struct Entry {
  T value;
  Index position;

  bool operator<(const Entry& other) const {
    return SortsBefore()(value, other.value) ||
           (!SortsBefore()(other.value, value) && position < other.position);
  }
};

/// Puts the right elements at `ranks`, which ascend. Without any, it sorts them all.
template <class T, class Less>
void arrange(T* first, T* last, std::span<const Index> ranks, Less less) {
  const auto is_less = [less](const T& left, const T& right) {
    throw_if_interrupted();  // One long row can take minutes.
    return less(left, right);
  };
  constexpr std::size_t most_selections = 16;
  if (ranks.empty() || ranks.size() > most_selections || last - first <= 16)
    return std::sort(first, last, is_less);
  T* rest = first;
  for (const Index rank : ranks) {
    if (first + rank == rest) {
      std::iter_swap(rest, std::min_element(rest, last, is_less));
    } else if (first + rank > rest) {
      std::nth_element(rest, first + rank, last, is_less);
    }
    rest = first + rank + 1;
  }
}

NodePtr as_sortable(const NodePtr& array) { return cast(array, sortable_dtype(array->dtype())); }

NodePtr arranged_values(std::string_view name, const NodePtr& array, std::vector<Index> ranks) {
  std::sort(ranks.begin(), ranks.end());
  const NodePtr keys = as_sortable(array);
  const Index length = array->length(-1);
  const auto run = [=, dtype = keys->dtype()](const LaneBatch& lanes) {
    visit_type(Sortables{}, dtype, [&]<class T>() {
      for (Index done = 0, total = lanes.count * length; done < total; done += mebibyte) {
        throw_if_interrupted();
        std::copy_n(lanes.operands[0].at<T>(0) + done, std::min(mebibyte, total - done),
                    lanes.results[0].at<T>(0) + done);
      }
      for (Index lane = 0; lane < lanes.count; ++lane)
        arrange(lanes.results[0].at<T>(lane), lanes.results[0].at<T>(lane + 1), ranks,
                SortsBefore());
    });
  };
  return cast(map_lanes({{keys}}, {name, {{keys->dtype(), {length}}}, 0, run})[0], array->dtype());
}

/// The last `count` of the positions, after arrange().
NodePtr arranged_positions(std::string_view name, const NodePtr& array, std::vector<Index> ranks,
                           Index count, bool sorts_those = false) {
  std::sort(ranks.begin(), ranks.end());
  const NodePtr keys = as_sortable(array);
  const Index length = array->length(-1);
  const Index workspace =
      length * (std::max<Index>(itemsize(keys->dtype()), sizeof(Index)) + Index{sizeof(Index)});
  const auto run = [=, dtype = keys->dtype()](const LaneBatch& lanes) {
    const Buffer storage(workspace);
    visit_type(Sortables{}, dtype, [&]<class T>() {
      auto* entries = reinterpret_cast<Entry<T>*>(storage.data());
      Entry<T>* wanted = entries + length - count;
      for (Index lane = 0; lane < lanes.count; ++lane) {
        const T* values = lanes.operands[0].at<T>(lane);
        for (Index index = 0; index < length; ++index) {
          throw_if_interrupted();
          entries[index] = {values[index], index};
        }
        arrange(entries, entries + length, ranks, std::less<>());
        if (sorts_those) arrange(wanted, entries + length, {}, std::less<>());
        for (Index index = 0; index < count; ++index)
          lanes.results[0].at<Index>(lane)[index] = wanted[index].position;
      }
    });
  };
  return map_lanes({{keys}}, {name, {{DType::int64, {count}}}, workspace, run})[0];
}

NodePtr picked(const NodePtr& array, const NodePtr& positions) {
  Picks picks = picks_along(array->shape(), array->ndim() - 1, positions);
  picks.are_local = positions->length(-1) < array->length(-1) / 16;
  return gather(array, picks);
}

/// Only the largest of each stretch of a row can be among the largest of all, so a long row
/// streams.
std::vector<NodePtr> largest_by_stretches(const NodePtr& array, Index count, Index stretch) {
  const Shape rows = without_last(array->shape());
  const Index stretches = array->length(-1) / stretch;
  const Index end = stretches * stretch;
  const std::vector<NodePtr> best = largest(
      reshape(slice_along(array, -1, 0, end), followed_by(rows, {stretches, stretch})), count);
  const auto with_rest = [&](const NodePtr& found, const NodePtr& whole) {
    return concatenate(
        {reshape(found, followed_by(rows, {stretches * count})), slice_along(whole, -1, end)}, -1);
  };
  const NodePtr positions = with_rest(best[1] + expand_dims(counting(stretches) * stretch, 1),
                                      broadcast_to(counting(array->length(-1)), array->shape()));
  const std::vector<NodePtr> overall = largest(with_rest(best[0], array), count);
  return {overall[0], picked(positions, overall[1])};
}

}  // namespace

NodePtr sorted(const NodePtr& array) { return arranged_values("sort", array, {}); }

NodePtr sorting_positions(const NodePtr& array) {
  return arranged_positions("argsort", array, {}, array->length(-1));
}

NodePtr partitioned(const NodePtr& array, const std::vector<Index>& ranks) {
  return arranged_values("partition", array, ranks);
}

NodePtr partitioning_positions(const NodePtr& array, const std::vector<Index>& ranks) {
  return arranged_positions("argpartition", array, ranks, array->length(-1));
}

NodePtr at_ranks(const NodePtr& array, const NodePtr& ranks) {
  const NodePtr keys = as_sortable(array);
  const Index count = ranks->length(-1);
  const auto run = [count, dtype = keys->dtype()](const LaneBatch& lanes) {
    std::vector<Index> ascending(count);
    visit_type(Sortables{}, dtype, [&]<class T>() {
      for (Index lane = 0; lane < lanes.count; ++lane) {
        T* values = lanes.operands[0].at<T>(lane);
        const Index* wanted = lanes.operands[1].at<Index>(lane);
        std::partial_sort_copy(wanted, wanted + count, ascending.begin(), ascending.end());
        arrange(values, lanes.operands[0].at<T>(lane + 1), ascending, SortsBefore());
        for (Index index = 0; index < count; ++index)
          lanes.results[0].at<T>(lane)[index] = values[wanted[index]];
      }
    });
  };
  return cast(map_lanes({{keys}, {ranks}}, {"a median or quantile",
                                            {{keys->dtype(), {count}}},
                                            count * Index{sizeof(Index)},
                                            run})[0],
              array->dtype());
}

std::vector<NodePtr> largest(const NodePtr& array, Index count) {
  const Index length = array->length(-1);
  if (const Index stretch = std::max<Index>(64 * std::min(count, length / 64), 32 * kibibyte);
      count > 0 && count <= stretch / 64 && length / 4 > stretch)
    return largest_by_stretches(array, count, stretch);
  // Backward, the earlier of equal elements is the larger.
  const NodePtr backward =
      arranged_positions("topk", reversed_along(array, -1), {length - count}, count, true);
  const NodePtr positions = length - 1 - reversed_along(backward, -1);
  return {picked(array, positions), positions};
}

NodePtr lexical_positions(const std::vector<NodePtr>& keys) {
  NodePtr positions = sorting_positions(keys.front());
  for (const NodePtr& key : std::span(keys).subspan(1)) {
    positions = picked(positions, sorting_positions(picked(key, positions)));
    limit_growth(positions);
  }
  return positions;
}

}  // namespace ndc
