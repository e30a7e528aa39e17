#include "engine/algorithms/sort/radix_partition.h"

#include <cstring>
#include <numeric>

#include "engine/algorithms/reading.h"
#include "engine/algorithms/sort/keys.h"
#include "engine/base/error.h"
#include "engine/base/interrupt.h"
#include "engine/base/profile.h"
#include "engine/parallel/scheduler.h"
#include "engine/parallel/shared_array.h"
#include "engine/plan/tiling.h"

namespace ndc::algorithms {
namespace {

Index run_length(const Settings& settings) { return std::max<Index>(settings.tile_bytes / 16, 1); }

Index itemsize_of(const SourcePtr& source) { return source ? itemsize(source->type().dtype) : 0; }

parallel::Workers workers_for(const Records& records, Index tasks, Index further_bytes,
                              const Settings& settings) {
  ReadCost cost = records.keys->cost();
  if (records.payload) cost.alternate_with(records.payload->cost());
  const Index run_bytes = run_length(settings) * (cost.per_element + 2 * max_itemsize);
  return parallel::Workers::within_budget(tasks, 0, run_bytes + cost.fixed + further_bytes,
                                          cost.cached);
}

/// `visit(keys, payload, count)` for one run after another.
template <class Visit>
void for_each_run_of(const Records& records, Visit visit, const Settings& settings) {
  const DType dtype = find_dtype(DTypeKind::unsigned_integer, itemsize_of(records.keys)).value();
  for (Index done = 0; done < records.count; done += run_length(settings)) {
    throw_if_interrupted();
    const Region run{{records.first + done, std::min(run_length(settings), records.count - done)}};
    ScratchFrame frame;
    const std::byte* keys = view_region(*records.keys, run, frame).data;
    const std::byte* payload =
        records.payload ? view_region(*records.payload, run, frame).data : nullptr;
    visit_type(Keys{}, dtype, [&]<class Key>() {
      visit(reinterpret_cast<const Key*>(keys), payload, run[0].count);
    });
  }
}

/// `put(index, key, place_of(key))` for each key. A load may have to wait until the address of
/// every earlier store is known, so several places are worked out before any is stored to.
template <class Key, class PlaceOf, class Put>
void for_each_placed(const Key* run, Index count, PlaceOf place_of, Put put) {
  Index index = 0;
  for (; index + 4 <= count; index += 4) {
    const std::array keys{run[index], run[index + 1], run[index + 2], run[index + 3]};
    const std::array places{place_of(keys[0]), place_of(keys[1]), place_of(keys[2]),
                            place_of(keys[3])};
#pragma GCC unroll 4
    for (int next = 0; next < 4; ++next) put(index + next, keys[next], places[next]);
  }
  for (; index < count; ++index) put(index, run[index], place_of(run[index]));
}

void write_items(StoredArray& array, Index first, const std::byte* items, Index count) {
  const Index size = itemsize(array.type().dtype);
  if (array.data() == nullptr) return array.write({{first, count}}, items);
  std::memcpy(array.data() + first * size, items, count * size);
}

std::shared_ptr<StoredArray> storage_like(const SourcePtr& source, Index count) {
  if (!source) return nullptr;
  auto array = std::make_shared<StoredArray>(ArrayType{source->type().dtype, {count}}, "buckets");
  parallel::allocate_shared(*array);
  return array;
}

/// A file that changed is noticed as it is read, so this is only a last guard of the memory.
void require_as_counted(bool holds) {
  if (!holds) throw Error("the elements changed between two passes over them");
}

}  // namespace

/// Where the records of one segment go. Each bucket has a write-combining buffer, in which they
/// wait until there are enough to be moved at once.
struct KeyHistogram::Route {
  static constexpr std::uint32_t nowhere = ~std::uint32_t{0};

  std::vector<std::uint32_t> bucket_of;
  std::vector<Index> next;  ///< In the distributed records.
  std::vector<Index> end;

  Route(const KeyHistogram& histogram, std::span<const Bucket> buckets, Index segment)
      : bucket_of(histogram.cells_.count, nowhere) {
    Index start = 0;
    for (const Bucket& bucket : buckets) {
      std::fill(bucket_of.begin() + bucket.first, bucket_of.begin() + bucket.end, next.size());
      const auto count_in = [&](const Index* counts) {
        return std::accumulate(counts + bucket.first, counts + bucket.end, Index{0});
      };
      next.push_back(start);
      if (!histogram.in_earlier_processes_.empty())
        next.back() += count_in(histogram.in_earlier_processes_.data());
      for (Index earlier = 0; earlier < segment; ++earlier)
        next.back() += count_in(histogram.counts_of(earlier));
      end.push_back(next.back() + count_in(histogram.counts_of(segment)));
      start += histogram.size_of(bucket);
    }
  }

  /// Buffers for memory should stay in cache, and those for a file should amortise a system call.
  static Index buffer_length(Index buckets, Index item_bytes, bool is_in_memory,
                             const Settings& settings) {
    const Index room = is_in_memory ? 512 * kibibyte
                                    : std::max(plan::affordable_tile_bytes(settings), 4 * mebibyte);
    // An odd length keeps the buffers from sharing cache sets.
    return std::clamp<Index>(room / std::max<Index>(buckets * item_bytes, 1), 8,
                             run_length(settings) / 2 + 8) |
           1;
  }

  /// Where the bucket's next `count` records are.
  Index take(std::size_t bucket, Index count) {
    require_as_counted(count <= end[bucket] - next[bucket]);
    return std::exchange(next[bucket], next[bucket] + count);
  }
};

KeyHistogram::KeyHistogram(Records records, const Cells& cells, const Settings& settings)
    : settings_(settings), records_(std::move(records)), cells_(cells), before_(cells.count + 1) {
  count_event(Event::pass);
  const Records keys{records_.keys, nullptr};
  const Index table_bytes = cells.count * Index{sizeof(Index)};
  const parallel::Workers workers =
      workers_for(keys, ceil_div(records_.count, run_length(settings)), 2 * table_bytes, settings);
  segments_ = parallel::own_segments(records_.count, workers.threads);
  counts_ = Buffer(segment_count() * table_bytes);
  std::vector<KeyRange> ranges(segment_count());
  parallel::run_segment_tasks(workers, segment_count(), [&](Index number) {
    Index* const counts = counts_of(number);
    std::fill_n(counts, cells.count, 0);
    Records own = segment(number);
    own.payload = nullptr;
    for_each_run_of(
        own,
        [&](const auto* run, const std::byte* /*payload*/, Index count) {
          KeyRange range = ranges[number];
          for_each_placed(
              run, count, [local = cells](std::uint64_t key) { return local.of(key); },
              [&range, counts](Index /*index*/, std::uint64_t key, Index cell) {
                ++counts[cell];
                range.include({key, key});
              });
          ranges[number] = range;
        },
        settings);
  });
  for (Index number = 0; number < segment_count(); ++number) {
    range_.include(ranges[number]);
    for (Index cell = 0; cell < cells.count; ++cell) before_[cell + 1] += counts_of(number)[cell];
  }
  for (const KeyRange& range : parallel::all_gather(range_)) range_.include(range);
  in_earlier_processes_ = parallel::sum_over_earlier_processes(std::span(before_).subspan(1));
  parallel::sum_over_processes(before_);
  std::partial_sum(before_.begin(), before_.end(), before_.begin());
}

Records KeyHistogram::segment(Index number) const {
  return records_.part(segments_[number].start, segments_[number].count);
}

Index* KeyHistogram::counts_of(Index segment) const {
  return reinterpret_cast<Index*>(counts_.data()) + segment * cells_.count;
}

Index KeyHistogram::cell_at(Index rank) const {
  return std::upper_bound(before_.begin(), before_.end(), rank) - before_.begin() - 1;
}

Records KeyHistogram::distributed(std::span<const Bucket> buckets) const {
  count_event(Event::pass);
  Index total = 0;
  for (const Bucket& bucket : buckets) total += size_of(bucket);
  const auto keys = storage_like(records_.keys, total);
  const auto payload = storage_like(records_.payload, total);
  const Index key_size = itemsize_of(keys);
  const Index payload_size = itemsize_of(payload);
  const Index length =
      Route::buffer_length(std::ssize(buckets), key_size + payload_size,
                           keys->data() && (!payload || payload->data()), settings_);
  const Index slots = std::ssize(buckets) * length;

  const auto partition_segment = [&](Index number) {
    Route route(*this, buckets, number);
    const Buffer key_buffers(slots * key_size);
    const Buffer payload_buffers(slots * payload_size);
    std::vector<std::uint32_t> filled(buckets.size());
    const auto flush_buffer = [&](std::size_t bucket) {
      const Index count = std::exchange(filled[bucket], 0);
      if (count == 0) return;
      const Index first = route.take(bucket, count);
      write_items(*keys, first, key_buffers.data() + bucket * length * key_size, count);
      if (payload)
        write_items(*payload, first, payload_buffers.data() + bucket * length * payload_size,
                    count);
    };
    for_each_run_of(
        segment(number),
        [&]<class Key>(const Key* run, const std::byte* items, Index count) {
          const auto scatter = [&]<Index Size>() {
            // Copies, which the stores below cannot be taken to change.
            const Cells cells = cells_;
            const Index capacity = length;
            const std::uint32_t* const bucket_of = route.bucket_of.data();
            std::uint32_t* const counts = filled.data();
            Key* const key_slots = reinterpret_cast<Key*>(key_buffers.data());
            std::byte* const payload_slots = payload_buffers.data();
            const auto bucket_for = [=](Key key) { return bucket_of[cells.of(key)]; };
            for_each_placed(run, count, bucket_for,
                            [=, &flush_buffer](Index index, Key key, std::uint32_t bucket) {
                              if (bucket == Route::nowhere) return;
                              const std::uint32_t place = counts[bucket]++;
                              const Index slot = bucket * capacity + place;
                              key_slots[slot] = key;
                              __builtin_prefetch(key_slots + slot + 64 / sizeof key, 1);
                              if constexpr (Size > 0)
                                std::memcpy(payload_slots + slot * Size, items + index * Size,
                                            Size);
                              if (place + 1 == capacity) flush_buffer(bucket);
                            });
          };
          payload ? visit_itemsize(payload->type().dtype, scatter)
                  : scatter.template operator()<0>();
        },
        settings_);
    for (std::size_t bucket = 0; bucket < buckets.size(); ++bucket) flush_buffer(bucket);
  };
  parallel::run_segment_tasks(
      workers_for(records_, segment_count(), slots * (key_size + payload_size), settings_),
      segment_count(), partition_segment);
  parallel::publish(*keys);
  if (payload) parallel::publish(*payload);
  return {keys, payload, 0, total};
}

void KeyHistogram::collect(std::span<const Bucket> buckets, const Source& values,
                           const Emit& emit) const {
  count_event(Event::pass);
  const Index size = itemsize(values.type().dtype);
  const Index length =
      Route::buffer_length(std::ssize(buckets), size, values.resident() != nullptr, settings_);
  const Index buffer_bytes = std::ssize(buckets) * length * size;
  parallel::run_tasks(
      workers_for(records_, segment_count(), buffer_bytes, settings_), segment_count(),
      [&](Index number) {
        Route route(*this, buckets, number);
        const Buffer buffers(buffer_bytes);
        std::vector<std::span<const std::byte>> waiting(buckets.size());
        const auto refill_buffer = [&](std::size_t bucket) {
          const Index count = std::clamp<Index>(route.end[bucket] - route.next[bucket], 1, length);
          std::byte* const buffer = buffers.data() + bucket * length * size;
          values.read({{route.take(bucket, count), count}}, buffer);
          waiting[bucket] = {buffer, static_cast<std::size_t>(count * size)};
        };
        const Records own = segment(number);
        Index first = own.first - records_.first;
        for_each_run_of(
            own,
            [&](const auto* run, const std::byte* /*payload*/, Index count) {
              ScratchFrame frame;
              std::byte* const out = frame.take(count * size);
              visit_itemsize(values.type().dtype, [&]<Index Size>() {
                for (Index index = 0; index < count; ++index) {
                  const std::uint32_t bucket = route.bucket_of[cells_.of(run[index])];
                  require_as_counted(bucket != Route::nowhere);
                  if (waiting[bucket].empty()) refill_buffer(bucket);
                  std::memcpy(out + index * Size, waiting[bucket].data(), Size);
                  waiting[bucket] = waiting[bucket].subspan(Size);
                }
              });
              emit(std::exchange(first, first + count), out, count);
            },
            settings_);
      });
}

KeyRange range_of(const Records& records, const Settings& settings) {
  return KeyHistogram(records, {}, settings).range();
}

KeyRange sampled_range_of(const Records& records, const Settings& settings) {
  constexpr Index places = 8;
  const Index length = std::min<Index>(records.count, 512);
  KeyRange range;
  parallel::run_tasks(workers_for(records, 1, 0, settings), places, [&](Index place) {
    const Index start = (records.count - length) / (places - 1) * place;
    for_each_run_of(
        {records.keys, nullptr, records.first + start, length},
        [&](const auto* run, const std::byte* /*payload*/, Index count) {
          const auto [low, high] = std::minmax_element(run, run + count);
          range.include({*low, *high});
        },
        settings);
  });
  return range;
}

}  // namespace ndc::algorithms
