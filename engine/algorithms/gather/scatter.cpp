#include "engine/algorithms/gather/scatter.h"

#include <algorithm>
#include <cstring>

#include "engine/algorithms/gather/partitioned_array.h"
#include "engine/algorithms/gather/scatter_updates.h"
#include "engine/algorithms/reading.h"
#include "engine/base/interrupt.h"
#include "engine/exec/configuration.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/graph/views.h"
#include "engine/parallel/scheduler.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"

namespace ndc::algorithms {
namespace {

Run read_indices(std::span<const SourcePtr> sources, const Interval& stretch, ScratchFrame& frame) {
  Run run{stretch.count, {}};
  for (const SourcePtr& source : sources) {
    run.data.push_back(frame.take(stretch.count * itemsize(source->type().dtype)));
    source->read({stretch}, run.data.back());
  }
  return run;
}

/// The indices are first partitioned by parts of the result that fit in memory, and each part is
/// then made by itself.
void scatter_by_parts(const Update& update, std::span<const SourcePtr> operands,
                      StoredArray& result, const Settings& settings) {
  const PartitionedArray parts(*operands[0],
                               {operands[1], operands[2], 0, operands[1]->type().size()}, settings);
  parts.for_each([&](const Interval& part, std::byte* elements, const Records& indices) {
    for_each_run(indices.count, sizeof(Index) + max_itemsize, [&](Index done, Index count) {
      ScratchFrame frame;
      update(read_indices(std::array{indices.keys, indices.payload}, {indices.first + done, count},
                          frame),
             elements, part);
    });
    result.write({part}, elements);
  });
}

void run_scatter(const Update& update, std::span<const SourcePtr> operands, StoredArray& result,
                 const Settings& settings) {
  if (result.data() == nullptr) return scatter_by_parts(update, operands, result, settings);
  exec::write_array(make_leaf(operands[0]), result);
  stream_runs(
      operands.subspan(1), {},
      [&](const Run& run) {
        update(run, result.data(), {0, result.type().size()});
      },
      settings);
}

/// How many indices to sum in a table of their own, or nothing if adding up tables would not pay.
/// The bits follow this, so it follows the shapes alone.
std::optional<Index> segment_length(const ArrayType& table, Index indices) {
  constexpr Index fewest_segments = 8;
  constexpr Index most_segments = 4096;
  const Index length = std::max(
      {16 * table.size(), exec::settings().tile_bytes / 8, ceil_div(indices, most_segments)});
  if (table.nbytes() > 8 * mebibyte || indices / length < fewest_segments) return std::nullopt;
  return length;
}

/// A task sums a segment from zeros, and the tables are added in order.
void sum_by_segments(const Update& update, const AddTables& add_tables, Index length,
                     std::span<const SourcePtr> indices, StoredArray& result,
                     const Settings& settings) {
  const ArrayType& table = result.type();
  const Index total = indices[0]->type().size();
  const Index segments = ceil_div(total, length);
  ReadCost cost = indices[0]->cost();
  cost.alternate_with(indices[1]->cost());
  const Index index_bytes = 2 * Index{sizeof(Index)} + cost.per_element;
  const Index run_length = std::max<Index>(settings.tile_bytes / index_bytes, 1);
  const parallel::Workers workers = parallel::Workers::within_budget(
      segments, table.nbytes(), 2 * table.nbytes() + run_length * index_bytes + cost.fixed,
      cost.cached);
  Buffer totals;
  parallel::fold_tasks(
      workers, {1, segments, table.nbytes()},
      [&](Index segment, std::byte* sums) {
        std::memset(sums, 0, table.nbytes());
        const Index end = std::min((segment + 1) * length, total);
        for (Index first = segment * length; first < end; first += run_length) {
          throw_if_interrupted();
          ScratchFrame frame;
          update(read_indices(indices, {first, std::min(run_length, end - first)}, frame), sums,
                 {0, table.size()});
        }
      },
      [&](Index segment, Buffer& sums) {
        segment == 0 ? std::swap(totals, sums)
                     : add_tables(totals.data(), sums.data(), table.size());
        if (segment == segments - 1) result.write(whole_region(table.shape), totals.data());
      });
}

}  // namespace

NodePtr scatter(std::string_view name, const NodePtr& array, const Indices& indices,
                const NodePtr& values, const Update& update, const AddTables& add_tables) {
  const NodePtr positions = flat_positions(array->shape(), indices);
  const NodePtr fitted = fitted_to(values, positions->shape());
  if (positions->size() == 0) return array;
  Routine routine{name,
                  {{array->dtype(), {array->size()}}},
                  [update](auto operands, auto results, const Settings& settings) {
                    run_scatter(update, operands, *results[0], settings);
                  }};
  if (const auto length = segment_length(routine.results[0], positions->size());
      length && add_tables) {
    routine.run = [=](auto operands, auto results, const Settings& settings) {
      sum_by_segments(update, add_tables, *length, operands.subspan(1), *results[0], settings);
    };
    routine.divides = [](auto /*operands*/, const Settings& /*settings*/) { return true; };
  }
  return reshape(call_routine(std::move(routine),
                              {flattened(array), flattened(positions), flattened(fitted)})[0],
                 array->shape());
}

NodePtr scatter_assigned(const NodePtr& array, const Indices& indices, const NodePtr& values) {
  return scatter(
      "assign", array, indices, cast(values, array->dtype()),
      [dtype = array->dtype()](const Run& run, std::byte* elements, const Interval& part) {
        visit_itemsize(dtype, [&]<Index Size>() {
          for_each_hit(run, part, [elements, data = run.data[1]](Index position, Index index) {
            std::memcpy(elements + position * Size, data + index * Size, Size);
          });
        });
      });
}

}  // namespace ndc::algorithms
