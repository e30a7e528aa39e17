#include "engine/algorithms/sort/short_rows.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "engine/algorithms/sort/highway.h"
#include "engine/algorithms/sort/keys.h"
#include "engine/backends/cpu/kernel_set.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/scratch.h"

namespace ndc::algorithms {
namespace {

/// Up to here a network is faster than a quicksort, and its strip stays in the first cache.
constexpr Index longest_for_network = 512;

void sort_row(DType dtype, std::byte* keys, Index length) {
  if (length > 32 && sort_with_highway(dtype, keys, length)) return;
  visit_type(Keys{}, dtype, [&]<class Key>() {
    std::sort(reinterpret_cast<Key*>(keys), reinterpret_cast<Key*>(keys) + length);
  });
}

/// Turns the rows, a strip at a time, so that each has one lane of a vector.
void sort_side_by_side(const KeyRows& rows) {
  const Index size = itemsize(rows.dtype);
  const Index width = cpu::sorting_strip_bytes / size;
  const Strides in_rows{rows.length * size, size};
  const Strides in_strip{size, cpu::sorting_strip_bytes};
  ScratchFrame frame;
  std::byte* strip = frame.take(rows.length * cpu::sorting_strip_bytes);
  const auto sort_strips = [&](Index first, Index end, Index abreast) {
    const BoxCopy turn({abreast, rows.length}, size, in_strip, in_rows);
    const BoxCopy turn_back({abreast, rows.length}, size, in_rows, in_strip);
    for (; first < end; first += abreast) {
      turn(strip, rows.data + first * in_rows[0]);
      cpu::kernels().sort_columns(rows.dtype, strip, rows.length);
      turn_back(rows.data + first * in_rows[0], strip);
    }
  };
  const Index rest = rows.count % width;
  if (rows.count >= width) sort_strips(0, rows.count - rest, width);
  if (rest == 0) return;
  std::memset(strip, 0, rows.length * cpu::sorting_strip_bytes);
  sort_strips(rows.count - rest, rows.count, rest);
}

/// Sorts words that have a key above a position. Where both do not fit, the key loses its lowest
/// bits, and those then break the ties.
template <class Key>
void order_by_packing(const KeyRows& rows, std::uint64_t* words) {
  const auto* keys = reinterpret_cast<const Key*>(rows.data);
  const Index length = rows.length;
  const Index total = rows.count * length;
  Key low = keys[0];
  Key high = low;
  for (Index index = 0; index < total; ++index) {
    low = std::min(low, keys[index]);
    high = std::max(high, keys[index]);
  }
  const auto bits_in = [](std::uint64_t value) { return static_cast<int>(std::bit_width(value)); };
  const int place_bits = bits_in(length - 1);
  const int lost_bits = std::max(bits_in(high - low) + place_bits - 64, 0);
  const std::uint64_t place_mask = (std::uint64_t{1} << place_bits) - 1;
  const auto above_low = [low](Key key) -> std::uint64_t { return key - low; };
  for (Index start = 0; start < total; start += length) {
    for (Index place = 0; place < length; ++place)
      words[start + place] = above_low(keys[start + place]) >> lost_bits << place_bits | place;
  }
  sort_rows({DType::uint64, reinterpret_cast<std::byte*>(words), rows.count, length});

  for (Index start = 0; lost_bits > 0 && start < total; start += length) {
    std::uint64_t* const end = words + start + length;
    const auto ties = [&](std::uint64_t x, std::uint64_t y) { return (x ^ y) <= place_mask; };
    for (auto* first = words + start; (first = std::adjacent_find(first, end, ties)) != end;) {
      auto* const last = std::find_if(first, end, [&](auto word) { return !ties(word, *first); });
      for (auto* word = first; word != last; ++word) {
        const std::uint64_t place = *word & place_mask;
        *word = (above_low(keys[start + place]) & place_mask) << place_bits | place;
      }
      if (!std::is_sorted(first, last))
        sort_row(DType::uint64, reinterpret_cast<std::byte*>(first), last - first);
      first = last;
    }
  }
  for (Index index = 0; index < total; ++index) words[index] &= place_mask;
}

/// Collects the keys that beat a bar, which it lowers whenever it has twice as many as are wanted.
template <class Key>
void order_few_smallest(const KeyRows& rows, Index wanted, Index* out) {
  std::vector<std::pair<Key, Index>> best;
  for (Index row = 0; row < rows.count; ++row) {
    const Key* keys = reinterpret_cast<const Key*>(rows.data) + row * rows.length;
    best.clear();
    for (Index place = 0; place < wanted; ++place) best.emplace_back(keys[place], place);
    Key bar = std::max_element(best.begin(), best.end())->first;
    const Key* const end = keys + rows.length;
    for (const Key* next = keys + wanted;
         (next = std::find_if(next, end, [bar](Key key) { return key < bar; })) != end; ++next) {
      best.emplace_back(*next, next - keys);
      if (std::ssize(best) < 2 * wanted) continue;
      std::nth_element(best.begin(), best.begin() + wanted - 1, best.end());
      best.resize(wanted);
      bar = best.back().first;
    }
    std::sort(best.begin(), best.end());
    for (Index rank = 0; rank < wanted; ++rank) *out++ = best[rank].second;
  }
}

}  // namespace

void sort_rows(const KeyRows& rows) {
  if (rows.length < 2) return;
  if (rows.length <= longest_for_network && rows.count >= 4) return sort_side_by_side(rows);
  for (Index row = 0; row < rows.count; ++row)
    sort_row(rows.dtype, rows.data + row * rows.length * itemsize(rows.dtype), rows.length);
}

void order_rows(const KeyRows& rows, Index* out) {
  visit_type(Keys{}, rows.dtype, [&]<class Key>() {
    order_by_packing<Key>(rows, reinterpret_cast<std::uint64_t*>(out));
  });
}

void order_smallest(const KeyRows& rows, Index wanted, Index* out) {
  if (wanted <= rows.length / 64) {
    return visit_type(Keys{}, rows.dtype,
                      [&]<class Key>() { order_few_smallest<Key>(rows, wanted, out); });
  }
  ScratchFrame frame;
  auto* all = reinterpret_cast<Index*>(frame.take(rows.count * rows.length * Index{sizeof(Index)}));
  order_rows(rows, all);
  for (Index row = 0; row < rows.count; ++row)
    std::copy_n(all + row * rows.length, wanted, out + row * wanted);
}

}  // namespace ndc::algorithms
