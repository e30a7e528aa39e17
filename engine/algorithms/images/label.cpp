#include "engine/algorithms/images/label.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>

#include "engine/algorithms/images/bit_runs.h"
#include "engine/algorithms/scan/scan.h"
#include "engine/base/interrupt.h"
#include "engine/exec/configuration.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/graph/reductions.h"
#include "engine/graph/views.h"
#include "engine/parallel/workers.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"

// The array is cut into slabs along its first axis, and each slab also has the first slice of the
// next. A pass from the last slab to the first finds, for each such shared slice, which of its runs
// are connected through what comes later. With that, a pass from the first slab on knows every
// component as it meets it, so a label is final at once and no table of all labels is needed.

namespace ndc::algorithms {
namespace {

using RunNumber = BitRuns::Number;

struct Slabs {
  Shape shape;
  Shape bit_shape;               ///< With the borders.
  std::vector<Index> distances;  ///< In bits, from an element back to those that it touches.
  Index thickness = 1;

  Index count() const { return ceil_div(shape[0], thickness); }
  Index slice_bits() const { return element_count(bit_shape) / shape[0]; }

  /// With the slice that it shares.
  Interval slices_of(Index slab) const {
    return {slab * thickness, std::min(thickness + 1, shape[0] - slab * thickness)};
  }

  /// How many runs lie in the slice that the slab shares with the one before it.
  RunNumber first_runs(Index slab, const BitRuns& runs) const {
    return slab > 0 ? runs.count_before(slice_bits()) : 0;
  }

  /// The runs in the slice that the slab shares with the next.
  Interval last_runs(Index slab, const BitRuns& runs) const {
    if (slab + 1 == count()) return {0, 0};
    const Index first = runs.count_before(thickness * slice_bits());
    return {first, runs.count_before((thickness + 1) * slice_bits()) - first};
  }

  /// The most runs in a slice.
  Index most_runs() const { return slice_bits() / (std::ranges::count(distances, 1) + 1); }

  parallel::Workers workers(Index shared_bytes, Index more_thread_bytes) const {
    const Index bits = std::min(thickness + 1, shape[0]) * slice_bits();
    if (bits > std::numeric_limits<RunNumber>::max())
      throw Error("slices of {} elements are too large to label", slice_bits())
          .hint("transpose the array, so that its longest axis comes first")
          .uncatchable();
    const parallel::Workers workers = parallel::Workers::within_budget(
        count(), shared_bytes,
        BitRuns::bytes_for(bits, distances) + most_runs() * Index{sizeof(RunNumber)} +
            more_thread_bytes,
        0);
    require_memory_for("label", workers.working_bytes);
    return workers;
  }
};

/// Joins the runs that the slab shares with the next, as what lies beyond connects them.
void join_through_later(const Interval& shared, const Buffer& roots, BitRuns& runs) {
  for (Index run = 0; run < shared.count; ++run)
    runs.join(shared.start + run,
              shared.start + reinterpret_cast<const RunNumber*>(roots.data())[run]);
}

/// For each run in a slab's first slice, the first there that it is connected to. Gives the number
/// of components.
Index find_roots(const Slabs& slabs, const Source& packed, StoredArray& roots,
                 const Settings& settings) {
  const Index slice_bytes = slabs.most_runs() * Index{sizeof(RunNumber)};
  const parallel::Workers workers = slabs.workers(slice_bytes, 0);
  const Buffer carry(slice_bytes);
  Index components = 0;
  parallel::run_tasks_with_ordered_step(
      workers, slabs.count(), [&](Index task, const parallel::OrderedStep& in_order) {
        const Index slab = slabs.count() - 1 - task;
        ScratchFrame frame;
        BitRuns runs(packed, slabs.slices_of(slab), slabs.distances, frame, settings);
        const RunNumber count = slabs.first_runs(slab, runs);
        in_order([&] {
          join_through_later(slabs.last_runs(slab, runs), carry, runs);
          components += runs.set_count();
          auto* const found = reinterpret_cast<RunNumber*>(carry.data());
          for (RunNumber run = 0; run < count; ++run) {
            found[run] = runs.root_of(run);
            components -= found[run] == run ? 1 : 0;
          }
          if (count > 0) roots.write({{slab}, {0, count}}, carry.data());
        });
      });
  return components;
}

/// Writes the slab's own slices, a few rows at a time.
template <class Label, class LabelOf>
void paint(const Slabs& slabs, Index slab, const BitRuns& runs, const LabelOf& label_of,
           StoredArray& labels, Index rows_at_once) {
  const Index width = slabs.shape.back();
  const Index first_slice = slab * slabs.thickness;
  const Shape rows = with_length(without_last(slabs.shape), 0,
                                 std::min(slabs.thickness, slabs.shape[0] - first_slice));
  const Strides strides = c_strides(slabs.bit_shape, 1);
  const Index first = first_slice * (element_count(slabs.shape) / slabs.shape[0]);
  ScratchFrame frame;
  std::byte* const bytes = frame.take(rows_at_once * width * Index{sizeof(Label)});
  Shape row(rows.size());
  for (Index done = 0; done < element_count(rows); done += rows_at_once) {
    throw_if_interrupted();
    const Index count = std::min(rows_at_once, element_count(rows) - done) * width;
    std::memset(bytes, 0, count * sizeof(Label));
    for (Index filled = 0; filled < count; filled += width, advance(row, rows)) {
      Label* const out = reinterpret_cast<Label*>(bytes) + filled;
      runs.for_each_one(std::inner_product(row.begin(), row.end(), strides.begin(), Index{0}),
                        width, [&](Index column, RunNumber run) { out[column] = label_of(run); });
    }
    write_run(labels, labels.type(), first + done * width, count, bytes);
  }
}

template <class Label>
void write_labels(const Slabs& slabs, const Source& packed, const Source& roots,
                  StoredArray& labels, const Settings& settings) {
  const Index slice_bytes = slabs.most_runs() * Index{sizeof(Label)};
  const Index row_bytes = slabs.shape.back() * Index{sizeof(Label)};
  const Index rows_at_once = ceil_div(settings.tile_bytes, row_bytes);
  const parallel::Workers workers =
      slabs.workers(slice_bytes, slice_bytes + rows_at_once * row_bytes);
  const Buffer carry(slice_bytes);
  auto* const shared_labels = reinterpret_cast<Label*>(carry.data());
  Index used = 0;
  parallel::run_tasks_with_ordered_step(
      workers, slabs.count(), [&](Index slab, const parallel::OrderedStep& in_order) {
        ScratchFrame frame;
        BitRuns runs(packed, slabs.slices_of(slab), slabs.distances, frame, settings);
        const Interval shared = slabs.last_runs(slab, runs);
        if (shared.count > 0) {
          const Buffer later(shared.count * Index{sizeof(RunNumber)});
          roots.read({{slab + 1}, {0, shared.count}}, later.data());
          join_through_later(shared, later, runs);
        }
        const RunNumber known = slabs.first_runs(slab, runs);
        const RunNumber* const numbers = runs.numbered(known);
        Index new_sets = runs.set_count();
        for (RunNumber run = 0; run < known; ++run) new_sets -= numbers[run] == run ? 1 : 0;
        auto* const inherited =
            reinterpret_cast<Label*>(frame.take((known + Index{1}) * Index{sizeof(Label)}));
        Index offset = 0;
        const auto label_of = [&](RunNumber run) {
          return numbers[run] < known ? inherited[numbers[run]]
                                      : static_cast<Label>(offset + numbers[run]);
        };
        in_order([&] {
          std::copy_n(shared_labels, known, inherited);
          offset = std::exchange(used, used + new_sets) + 1 - known;
          for (Index run = 0; run < shared.count; ++run)
            shared_labels[run] = label_of(shared.start + run);
        });
        paint<Label>(slabs, slab, runs, label_of, labels, rows_at_once);
      });
}

Components components_of_line(const NodePtr& line, bool joins, DType dtype) {
  const NodePtr previous =
      concatenate({zeros({DType::boolean, {1}}), slice_along(line, 0, 0, -1)}, 0);
  const NodePtr starts = joins ? line & ~previous : line;
  return {where(line, accumulate(ufunc_named("add"), starts, 0, dtype), 0), reduce_sum(starts, {})};
}

Components components_in_slabs(const NodePtr& mask, const std::vector<Shape>& steps, DType dtype) {
  const NodePtr packed = packed_with_borders(mask);
  Slabs slabs{mask->shape(), packed->shape(), {}};
  slabs.bit_shape.back() *= 8;
  const Strides strides = c_strides(slabs.bit_shape, 1);
  for (const Shape& step : steps) {
    const Index distance =
        std::abs(std::inner_product(step.begin(), step.end(), strides.begin(), Index{0}));
    if (std::ranges::count(slabs.distances, distance) == 0) slabs.distances.push_back(distance);
  }
  // The shared slices are labelled twice, so a slab should have many more.
  const Index tile = exec::settings().tile_bytes;
  slabs.thickness = std::max(2 * tile / slabs.slice_bits(),
                             std::clamp<Index>(16 * tile / slabs.slice_bits(), 1, 8));

  const auto look_back = [slabs](auto sources, auto results, const Settings& settings) {
    const Index count = find_roots(slabs, *sources[0], *results[0], settings);
    results[1]->write({}, reinterpret_cast<const std::byte*>(&count));
  };
  const std::vector<NodePtr> found =
      call_routine({"connect",
                    {{dtype_of<RunNumber>, {slabs.count(), slabs.most_runs()}}, {DType::int64, {}}},
                    look_back},
                   {packed});
  const auto number = [slabs, dtype](auto sources, auto results, const Settings& settings) {
    (dtype == DType::int32
         ? write_labels<std::int32_t>
         : write_labels<Index>)(slabs, *sources[0], *sources[1], *results[0], settings);
  };
  return {call_routine({"label", {{dtype, mask->shape()}}, number, true}, {packed, found[0]})[0],
          found[1]};
}

}  // namespace

Components connected_components(const NodePtr& mask, const std::vector<Shape>& steps) {
  const DType dtype =
      mask->size() < std::numeric_limits<std::int32_t>::max() - 1 ? DType::int32 : DType::int64;
  if (mask->size() == 0) return {zeros({dtype, mask->shape()}), constant(false, DType::int64)};
  Axes long_axes = c_order(mask->ndim());
  std::erase_if(long_axes, [&](int axis) { return mask->length(axis) == 1; });
  const auto moves = [](const Shape& step) {
    return std::ssize(step) - std::ranges::count(step, 0);
  };
  std::vector<Shape> possible;
  for (const Shape& step : steps) {
    if (moves(step) > 0 && moves(permuted(step, long_axes)) == moves(step))
      possible.push_back(permuted(step, long_axes));
  }
  const auto [labels, count] =
      long_axes.size() < 2
          ? components_of_line(flattened(mask), !possible.empty(), dtype)
          : components_in_slabs(reshape(mask, permuted(mask->shape(), long_axes)), possible, dtype);
  return {reshape(labels, mask->shape()), count};
}

}  // namespace ndc::algorithms
