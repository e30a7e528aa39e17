#include "engine/algorithms/sort/long_row.h"

#include <bit>
#include <numeric>

#include "engine/algorithms/sort/keys.h"
#include "engine/algorithms/sort/radix_partition.h"
#include "engine/algorithms/sort/short_rows.h"
#include "engine/base/interrupt.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/formula.h"
#include "engine/graph/indexing.h"
#include "engine/parallel/scheduler.h"

namespace ndc::algorithms {
namespace {

using Bucket = KeyHistogram::Bucket;

/// Radix partitioning is fastest up to the first number of buckets, and works up to the second.
constexpr Index usual_buckets = 256;
constexpr Index most_buckets = 2048;

/// As narrow as can be, with `range` in the middle. They follow from the keys alone.
Cells cells_around(const KeyRange& range, Index records) {
  const auto count = std::bit_floor<std::uint64_t>(std::clamp<Index>(records / 4, 4, 1 << 16));
  int shift = 0;
  while ((range.high - range.low) >> shift >= count) ++shift;
  const std::uint64_t margin = (count - 1 - ((range.high - range.low) >> shift)) / 2;
  return {range.low - (std::min(margin, range.low >> shift) << shift), shift,
          static_cast<Index>(count)};
}

SourcePtr positions_from(Index first, const ArrayType& keys) {
  const ArrayType type{DType::int64, keys.shape};
  return function_source(type, Layout::dense(type, {0}), {}, "positions",
                         [first](const Region& region, std::byte* out) {
                           auto* positions = reinterpret_cast<Index*>(out);
                           std::iota(positions, positions + region[0].count,
                                     region[0].start - first);
                         });
}

class Arranger {
 public:
  Arranger(const Arrangement& wanted, DType dtype, const Settings& settings)
      : settings_(settings),
        wanted_(wanted),
        dtype_(dtype),
        // With room for the items as `emit` converts them.
        record_bytes_(itemsize(dtype) + (wanted.gives_positions ? 2 * Index{sizeof(Index)} : 0)),
        run_(std::max<Index>(settings_.tile_bytes / 4, 1)) {}

  /// The records have the ranks from `rank` on. `range` need only be about theirs.
  void arrange(const Records& records, Index rank, const KeyRange& range, bool sorts_all) const {
    std::vector<Piece> pieces;
    Records partitioned;
    {
      const KeyHistogram histogram(records, cells_around(range, records.count), settings_);
      const std::vector<bool> is_wanted = wanted_cells(histogram, rank, sorts_all);
      if (!wanted_.gives_positions && has_a_cell_for_each_key(histogram))
        return emit_counted(histogram, rank, is_wanted);
      std::vector<Bucket> buckets;
      for (const Bucket& bucket : choose_buckets(histogram, is_wanted)) {
        const bool sorts = is_wanted[bucket.first];
        if (!sorts && !wanted_.fills_the_rest) continue;
        const Index start = pieces.empty() ? 0 : pieces.back().start + pieces.back().count;
        pieces.push_back(
            {start, histogram.size_of(bucket), rank + histogram.before(bucket.first), sorts});
        buckets.push_back(bucket);
      }
      partitioned = histogram.distributed(buckets);
    }
    finish(partitioned, pieces);
  }

  /// For records that are in order as they lie.
  void pass_on(const Records& records) const {
    std::vector<Piece> pieces;
    add_in_runs({records.first, records.count, 0, false}, pieces);
    emit_pieces(records, pieces);
  }

 private:
  /// A bucket among the partitioned records.
  struct Piece {
    Index start;
    Index count;
    Index rank;
    bool sorts;
  };

  static bool has_a_cell_for_each_key(const KeyHistogram& histogram) {
    const Cells& cells = histogram.cells();
    return cells.shift == 0 && histogram.range().low >= cells.low &&
           histogram.range().high - cells.low < static_cast<std::uint64_t>(cells.count);
  }

  /// The most records that one thread sorts at once: what its memory holds, and takes about a tenth
  /// of a second.
  Index capacity() const {
    const Index room =
        std::max((settings_.memory - parallel::common_bytes_in_use()) / settings_.threads * 3 / 4,
                 settings_.tile_bytes * 4);
    return std::clamp<Index>(room / record_bytes_, 2, 32 * run_);
  }

  std::vector<bool> wanted_cells(const KeyHistogram& histogram, Index rank, bool sorts_all) const {
    const Index total = histogram.before(histogram.cells().count);
    sorts_all = sorts_all || std::ssize(wanted_.ranks) > most_buckets / 2;
    std::vector<bool> is_wanted(histogram.cells().count, sorts_all);
    for (const Interval& ranks : wanted_.ranks) {
      const Index first = std::max<Index>(ranks.start - rank, 0);
      const Index last = std::min(ranks.last() - rank, total - 1);
      if (first > last) continue;
      std::fill(is_wanted.begin() + histogram.cell_at(first),
                is_wanted.begin() + histogram.cell_at(last) + 1, true);
    }
    return is_wanted;
  }

  /// None is empty, and none has both kinds of cell. Those that are not sorted do not depend on the
  /// budget.
  std::vector<Bucket> choose_buckets(const KeyHistogram& histogram,
                                     const std::vector<bool>& is_wanted) const {
    const Index total = histogram.before(histogram.cells().count);
    const Index target =
        std::max(std::min(std::max(total / usual_buckets, run_), capacity()), total / most_buckets);
    std::vector<Bucket> buckets;
    for (Index cell = 0; cell < histogram.cells().count; ++cell) {
      if (histogram.size_of({cell, cell + 1}) == 0) continue;
      const bool joins =
          !buckets.empty() && is_wanted[cell] == is_wanted[buckets.back().first] &&
          (!is_wanted[cell] || histogram.size_of({buckets.back().first, cell + 1}) <= target);
      if (!joins) buckets.push_back({cell, cell});
      buckets.back().end = cell + 1;
    }
    return buckets;
  }

  void finish(const Records& partitioned, const std::vector<Piece>& pieces) const {
    const Index most = capacity();
    std::vector<Piece> small;
    std::vector<Piece> large;
    for (const Piece& piece : pieces) {
      if (piece.sorts) {
        (piece.count <= most ? small : large).push_back(piece);
      } else {
        add_in_runs(piece, small);
      }
    }
    emit_pieces(partitioned, small);
    for (const Piece& piece : large) {
      const Records records = partitioned.part(piece.start, piece.count);
      if (const KeyRange range = range_of(records, settings_); range.low < range.high) {
        // Whether a bucket is large depends on the budget, so what is kept of it must be sorted.
        arrange(records, piece.rank, range, wanted_.fills_the_rest);
      } else {
        small.clear();
        add_in_runs(piece, small);
        emit_pieces(partitioned, small);
      }
    }
  }

  /// As parts that stay in the order that they have.
  void add_in_runs(const Piece& piece, std::vector<Piece>& pieces) const {
    for (Index done = 0; done < piece.count; done += run_) {
      pieces.push_back(
          {piece.start + done, std::min(run_, piece.count - done), piece.rank + done, false});
    }
  }

  void emit_pieces(const Records& partitioned, const std::vector<Piece>& pieces) const {
    Index longest = 1;
    for (const Piece& piece : pieces) longest = std::max(longest, piece.count);
    const Index bytes = longest * record_bytes_;
    const parallel::Workers workers =
        parallel::Workers::within_budget(std::ssize(pieces), 0, bytes + 2 * mebibyte, 0);
    parallel::run_independent_tasks(workers, std::ssize(pieces), [&](Index number) {
      throw_if_interrupted();
      const Piece& piece = pieces[number];
      const Region region{{piece.start, piece.count}};
      ScratchFrame frame;
      // Every piece takes the same room, so that the thread's memory is used again.
      const KeyRows keys{dtype_, frame.take(longest * itemsize(dtype_)), 1, piece.count};
      if (piece.sorts || !partitioned.payload) partitioned.keys->read(region, keys.data);
      if (!partitioned.payload) {
        if (piece.sorts) sort_rows(keys);
        return wanted_.emit(piece.rank, keys.data, piece.count);
      }
      std::byte* const positions = frame.take(longest * Index{sizeof(Index)});
      partitioned.payload->read(region, positions);
      if (!piece.sorts) return wanted_.emit(piece.rank, positions, piece.count);
      auto* const order = reinterpret_cast<Index*>(frame.take(longest * Index{sizeof(Index)}));
      order_rows(keys, order);
      for (Index index = 0; index < piece.count; ++index)
        order[index] = reinterpret_cast<const Index*>(positions)[order[index]];
      wanted_.emit(piece.rank, reinterpret_cast<const std::byte*>(order), piece.count);
    });
  }

  /// A counting sort.
  void emit_counted(const KeyHistogram& histogram, Index rank,
                    const std::vector<bool>& is_wanted) const {
    const Index total = histogram.before(histogram.cells().count);
    const Index tasks = ceil_div(total, run_);
    parallel::run_independent_tasks(
        parallel::Workers::within_budget(tasks, 0, 2 * run_ * record_bytes_, 0), tasks,
        [&](Index task) {
          throw_if_interrupted();
          const Index first = task * run_;
          const Index end = std::min(first + run_, total);
          const Index first_cell = histogram.cell_at(first);
          const Index end_cell = histogram.cell_at(end - 1) + 1;
          if (!wanted_.fills_the_rest &&
              std::count(is_wanted.begin() + first_cell, is_wanted.begin() + end_cell, true) == 0)
            return;
          ScratchFrame frame;
          std::byte* const keys = frame.take(run_ * itemsize(dtype_));
          visit_type(Keys{}, dtype_, [&]<class Key>() {
            const auto place_of = [&](Index cell) {
              return reinterpret_cast<Key*>(keys) +
                     (std::clamp(histogram.before(cell), first, end) - first);
            };
            for (Index cell = first_cell; cell < end_cell; ++cell)
              std::fill(place_of(cell), place_of(cell + 1),
                        static_cast<Key>(histogram.cells().low + cell));
          });
          wanted_.emit(rank + first, keys, end - first);
        });
  }

  const Settings& settings_;
  const Arrangement& wanted_;
  DType dtype_;
  Index record_bytes_;
  Index run_;  ///< Records that are worth a task.
};

}  // namespace

void arrange_long_row(const SourcePtr& keys, const Interval& row, const Arrangement& arrangement,
                      const Settings& settings) {
  const Records records{
      keys, arrangement.gives_positions ? positions_from(row.start, keys->type()) : nullptr,
      row.start, row.count};
  const Arranger arranger(arrangement, keys->type().dtype, settings);
  // Times and running totals often come sorted. For other keys this stops at the first tile.
  const NodePtr all = make_leaf(keys);
  if (!exec::holds_anywhere(less(slice_along(all, 0, row.start + 1, row.last() + 1),
                                 slice_along(all, 0, row.start, row.last()))))
    return arranger.pass_on(records);
  arranger.arrange(records, 0, sampled_range_of(records, settings), false);
}

}  // namespace ndc::algorithms
