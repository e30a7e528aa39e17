#include "engine/algorithms/sort/sorting.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "engine/algorithms/gather/gather_along.h"
#include "engine/algorithms/lanes.h"
#include "engine/algorithms/reading.h"
#include "engine/algorithms/sort/keys.h"
#include "engine/algorithms/sort/long_row.h"
#include "engine/algorithms/sort/short_rows.h"
#include "engine/algorithms/sort/text_ranks.h"
#include "engine/exec/configuration.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/materialize.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/graph/views.h"
#include "engine/parallel/scheduler.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"

namespace ndc::algorithms {
namespace {

/// Short rows go to a thread each, in batches. A long one gets all the threads.
bool has_long_rows(const NodePtr& array) {
  return array->length(-1) > exec::settings().tile_bytes / 2;
}

KeyRows rows_of(const LaneBatch& lanes, DType dtype, Index length) {
  return {dtype, lanes.operands[0].data, lanes.count, length};
}

/// Says what is wanted of one row, and where in the result it goes.
using ArrangeRow =
    std::function<Arrangement(Index row, std::span<const SourcePtr> others, StoredArray& result)>;

/// `others` reach `arrange_row` as sources.
NodePtr map_long_rows(std::string_view name, const NodePtr& keys, const ArrayType& result_row,
                      const ArrangeRow& arrange_row, std::vector<NodePtr> others = {}) {
  const Index length = keys->length(-1);
  const auto run = [=](std::span<const SourcePtr> operands, std::span<StoredArray* const> results,
                       const Settings& settings) {
    SourcePtr source = operands[0];
    // The keys are read twice, and should be decompressed once.
    if (source->cost().cached > 0 &&
        parallel::fits_in_memory_everywhere(3 * source->type().nbytes()))
      source = exec::stored_copy(make_leaf(source));
    parallel::run_nested_tasks(source->type().size() / length, [&](Index row) {
      arrange_long_row(source, {row * length, length},
                       arrange_row(row, operands.subspan(1), *results[0]), settings);
    });
  };
  others.insert(others.begin(), flattened(keys));
  const ArrayType type{result_row.dtype,
                       followed_by(without_last(keys->shape()), result_row.shape)};
  return call_routine({name,
                       {type},
                       run,
                       true,
                       [](auto /*operands*/, const Settings& /*settings*/) { return true; }},
                      others)[0];
}

void write_restored(StoredArray& result, Index first, const std::byte* keys, Index count) {
  const DType dtype = result.type().dtype;
  const Index key_size = std::max<Index>(itemsize(dtype), 2);
  const Index step = std::min(count, 512 * kibibyte / key_size);
  ScratchFrame frame;
  std::byte* const values = frame.take(step * itemsize(dtype));
  for (Index done = 0; done < count; done += step) {
    const Index part = std::min(step, count - done);
    restore_from_keys(dtype, keys + done * key_size, values, part);
    write_run(result, result.type(), first + done, part, values);
  }
}

std::vector<Interval> as_intervals(std::vector<Index> ranks) {
  std::sort(ranks.begin(), ranks.end());
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  std::vector<Interval> intervals(ranks.size());
  std::transform(ranks.begin(), ranks.end(), intervals.begin(),
                 [](Index rank) { return Interval{rank}; });
  return intervals;
}

NodePtr taken(const NodePtr& array, const NodePtr& positions) {
  return gather_along(array, array->ndim() - 1, positions);
}

/// The first `count` positions of each row of keys. Short rows are sorted whatever the `ranks`.
NodePtr positions_of_keys(std::string_view name, const NodePtr& keys,
                          const std::vector<Interval>& ranks, Index count) {
  const Index length = keys->length(-1);
  const ArrayType result_row{DType::int64, {count}};
  if (!has_long_rows(keys)) {
    const auto run = [=, dtype = keys->dtype()](const LaneBatch& lanes) {
      const KeyRows rows = rows_of(lanes, dtype, length);
      auto* const out = lanes.results[0].at<Index>(0);
      count == length ? order_rows(rows, out) : order_smallest(rows, count, out);
    };
    return map_lanes({{keys}}, {name, {result_row}, exec::settings().tile_bytes, run})[0];
  }
  return map_long_rows(
      name, keys, result_row, [=](Index row, auto /*others*/, StoredArray& result) {
        const auto emit = [=, &result](Index first, const std::byte* positions, Index given) {
          write_run(result, result.type(), row * count + first,
                    std::clamp<Index>(count - first, 0, given), positions);
        };
        return Arrangement{true, ranks, count == length, emit};
      });
}

/// NumPy's order for complex numbers: by which parts are NaN, then by real part, then imaginary.
NodePtr complex_positions(const NodePtr& array) {
  const NodePtr real = each("real", array);
  const NodePtr imag = each("imag", array);
  return lexical_positions(
      {imag, real, cast(each("isnan", real), DType::uint8) * 2 + each("isnan", imag)});
}

NodePtr arranged_positions(std::string_view name, const NodePtr& array,
                           const std::vector<Interval>& ranks) {
  if (is_complex(array->dtype())) return complex_positions(array);
  return positions_of_keys(name, ranking_keys(array), ranks, array->length(-1));
}

NodePtr arranged_values(std::string_view name, const NodePtr& array,
                        const std::vector<Interval>& ranks) {
  if (is_complex(array->dtype())) return taken(array, complex_positions(array));
  if (is_text(array->dtype())) {
    const RankedText text(array);
    // Missing and empty strings share a rank, so only moving the elements keeps them apart.
    return text.has_missing ? taken(array, arranged_positions(name, text.ranks, ranks))
                            : text.at(arranged_values(name, text.ranks, ranks));
  }
  const NodePtr keys = reversible_keys(array);
  const Index length = array->length(-1);
  const ArrayType result_row{array->dtype(), {length}};
  if (!has_long_rows(keys)) {
    const auto run = [=, dtype = keys->dtype()](const LaneBatch& lanes) {
      const KeyRows rows = rows_of(lanes, dtype, length);
      sort_rows(rows);
      restore_from_keys(result_row.dtype, rows.data, lanes.results[0].data, rows.count * length);
    };
    return map_lanes({{keys}}, {name, {result_row}, 0, run})[0];
  }
  return map_long_rows(
      name, keys, result_row, [=](Index row, auto /*others*/, StoredArray& result) {
        const auto emit = [=, &result](Index first, const std::byte* items, Index count) {
          write_restored(result, row * length + first, items, count);
        };
        return Arrangement{false, ranks, true, emit};
      });
}

std::vector<Interval> all_ranks(const NodePtr& array) { return {{0, array->length(-1)}}; }

NodePtr at_ranks_of_short_rows(std::string_view name, const NodePtr& array, const NodePtr& ranks) {
  const NodePtr keys = reversible_keys(array);
  const ArrayType result_row{array->dtype(), {ranks->length(-1)}};
  const auto run = [result_row, dtype = keys->dtype(),
                    length = keys->length(-1)](const LaneBatch& lanes) {
    sort_rows(rows_of(lanes, dtype, length));
    const Index count = result_row.shape[0];
    ScratchFrame frame;
    std::byte* const found = frame.take(lanes.count * count * itemsize(dtype));
    visit_type(Keys{}, dtype, [&]<class Key>() {
      auto* out = reinterpret_cast<Key*>(found);
      for (Index lane = 0; lane < lanes.count; ++lane) {
        for (const Index rank : std::span(lanes.operands[1].at<Index>(lane), count))
          *out++ = lanes.operands[0].at<Key>(lane)[rank];
      }
    });
    restore_from_keys(result_row.dtype, found, lanes.results[0].data, lanes.count * count);
  };
  return map_lanes({{keys}, {ranks}}, {name, {result_row}, exec::settings().tile_bytes, run})[0];
}

NodePtr at_ranks_of_long_rows(std::string_view name, const NodePtr& array, const NodePtr& ranks) {
  const NodePtr keys = reversible_keys(array);
  const Index count = ranks->length(-1);
  const auto arrange_row = [count, key_size = itemsize(keys->dtype())](
                               Index row, std::span<const SourcePtr> others, StoredArray& result) {
    std::vector<Index> wanted(count);
    read_run(*others[0], row * count, count, reinterpret_cast<std::byte*>(wanted.data()));
    std::vector<std::pair<Index, Index>> places;
    places.reserve(count);
    for (Index place = 0; place < count; ++place) places.emplace_back(wanted[place], place);
    std::sort(places.begin(), places.end());
    const auto emit = [=, &result](Index first, const std::byte* items, Index given) {
      for (auto next = std::lower_bound(places.begin(), places.end(), std::pair(first, Index{0}));
           next != places.end() && next->first < first + given; ++next) {
        write_restored(result, row * count + next->second, items + (next->first - first) * key_size,
                       1);
      }
    };
    return Arrangement{false, as_intervals(std::move(wanted)), false, emit};
  };
  return map_long_rows(
      name, keys, {array->dtype(), {count}}, arrange_row,
      {broadcast_to(ranks, with_length(array->shape(), array->ndim() - 1, count))});
}

}  // namespace

NodePtr sorted(const NodePtr& array) { return arranged_values("sort", array, all_ranks(array)); }

NodePtr stably_sorted(const NodePtr& array) {
  return is_inexact(array->dtype()) ? taken(array, sorting_positions(array)) : sorted(array);
}

NodePtr sorting_positions(const NodePtr& array) {
  return arranged_positions("argsort", array, all_ranks(array));
}

NodePtr partitioned(const NodePtr& array, const std::vector<Index>& ranks) {
  return arranged_values("partition", array, as_intervals(ranks));
}

NodePtr partitioning_positions(const NodePtr& array, const std::vector<Index>& ranks) {
  return arranged_positions("argpartition", array, as_intervals(ranks));
}

NodePtr at_ranks(const NodePtr& array, const NodePtr& ranks) {
  constexpr std::string_view name = "a median or quantile";
  if (is_complex(array->dtype())) return taken(array, taken(complex_positions(array), ranks));
  return has_long_rows(array) ? at_ranks_of_long_rows(name, array, ranks)
                              : at_ranks_of_short_rows(name, array, ranks);
}

std::vector<NodePtr> largest(const NodePtr& array, Index count) {
  NodePtr positions;
  if (is_complex(array->dtype())) {
    // Backward, the earlier of equal elements is the larger.
    const NodePtr backward = reversed_along(complex_positions(reversed_along(array, -1)), -1);
    positions = array->length(-1) - 1 - slice_along(backward, -1, 0, count);
  } else {
    positions = positions_of_keys("topk", ~ranking_keys(array), {{0, count}}, count);
  }
  return {taken(array, positions), positions};
}

NodePtr lexical_positions(const std::vector<NodePtr>& keys) {
  NodePtr positions = sorting_positions(keys.front());
  for (const NodePtr& key : std::span(keys).subspan(1)) {
    positions = taken(positions, sorting_positions(taken(key, positions)));
    exec::limit_growth(positions);
  }
  return positions;
}

}  // namespace ndc::algorithms
