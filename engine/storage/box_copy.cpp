#include "engine/storage/box_copy.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace ndc {
namespace {

constexpr Index cache_line = 64;

/// A loop shorter than this costs more to enter than to run.
constexpr Index shortest_inner_loop = 8;

template <Index Size>
void fill_row(std::byte* to, const std::byte* from, Index count) {
  std::array<std::byte, Size> value;
  std::memcpy(value.data(), from, Size);
  for (Index index = 0; index < count; ++index) std::memcpy(to + index * Size, value.data(), Size);
}

template <Index Size>
void copy_row(std::byte* to, Index to_stride, const std::byte* from, Index from_stride,
              Index count) {
  if (to_stride == Size && from_stride == Size) {
    std::memcpy(to, from, count * Size);
  } else if (to_stride == Size && from_stride == 0) {
    fill_row<Size>(to, from, count);
  } else {
#pragma GCC unroll 4
    for (Index index = 0; index < count; ++index) {
      std::memcpy(to + index * to_stride, from + index * from_stride, Size);
    }
  }
}

/// For `count` streams that lie `stride` apart, and move by `step`. In a transpose they are more
/// than the processor can follow by itself.
inline void prefetch_ahead(const std::byte* from, Index step, Index stride, Index count) {
  for (Index stream = 0; stream < count; ++stream)
    __builtin_prefetch(from + stream * stride + (step < 0 ? -2 : 2) * cache_line, 0, 2);
}

/// The unsigned integers of each size, in a vector that every processor has.
constexpr Index vector_bytes = 16;
template <Index Size>
using Word = std::conditional_t<
    Size == 1, std::uint8_t,
    std::conditional_t<Size == 2, std::uint16_t,
                       std::conditional_t<Size == 4, std::uint32_t, std::uint64_t>>>;

/// Transposes as many rows as a vector has lanes. Each round interleaves the first half of the rows
/// with the second, which rotates the bits of an element's row and column by one.
template <Index Size, std::size_t... Lane>
void transpose_square(std::byte* to, Index to_stride, const std::byte* from, Index from_stride,
                      std::index_sequence<Lane...> /*lanes*/) {
  struct Row {
    Word<Size> lanes [[gnu::vector_size(vector_bytes)]];
  };
  constexpr std::size_t side = sizeof...(Lane);
  std::array<Row, side> rows;
  (std::memcpy(&rows[Lane], from + Index{Lane} * from_stride, vector_bytes), ...);
#pragma GCC unroll 4
  for (std::size_t round = 1; round < side; round *= 2) {
    const std::array<Row, side> old = rows;
#pragma GCC unroll 8
    for (std::size_t row = 0; row < side / 2; ++row) {
      const auto first = old[row].lanes;
      const auto second = old[row + side / 2].lanes;
      rows[2 * row].lanes = __builtin_shufflevector(first, second, (Lane / 2 + Lane % 2 * side)...);
      rows[2 * row + 1].lanes =
          __builtin_shufflevector(first, second, (side / 2 + Lane / 2 + Lane % 2 * side)...);
    }
  }
  (std::memcpy(to + Index{Lane} * to_stride, &rows[Lane], vector_bytes), ...);
}

/// For `rows` that are dense in `to`, and `columns` that are dense in `from`. Both counts are whole
/// vectors. It uses up each cache line of `from` while it is loaded.
template <Index Size>
void transpose_plane(std::byte* to, Index to_stride, const std::byte* from, Index from_stride,
                     Index rows, Index columns) {
  constexpr Index side = vector_bytes / Size;
  constexpr Index band = 256;
  for (Index left = 0; left < columns; left += band) {
    for (Index top = 0; top < rows; top += cache_line / Size) {
      const Index bottom = std::min(top + cache_line / Size, rows);
      for (Index column = left; column < std::min(left + band, columns); column += side) {
        prefetch_ahead(from + column * from_stride + top * Size, Size, from_stride, side);
        for (Index row = top; row < bottom; row += side) {
          transpose_square<Size>(to + row * to_stride + column * Size, to_stride,
                                 from + column * from_stride + row * Size, from_stride,
                                 std::make_index_sequence<side>());
        }
      }
    }
  }
}

}  // namespace

BoxCopy::BoxCopy(const Shape& shape, Index itemsize, const Strides& to, const Strides& from)
    : itemsize_(itemsize) {
  std::vector<Loop> sorted;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) sorted.push_back({shape[axis], to[axis], from[axis]});
  }
  std::sort(sorted.begin(), sorted.end(), [](const Loop& left, const Loop& right) {
    return std::abs(left.to) > std::abs(right.to);
  });
  for (const Loop& loop : sorted) {
    Loop* outer = loops_.empty() ? nullptr : &loops_.back();
    if (outer && outer->to == loop.count * loop.to && outer->from == loop.count * loop.from) {
      *outer = {outer->count * loop.count, loop.to, loop.from};
    } else {
      loops_.push_back(loop);
    }
  }
  while (loops_.size() < 2) loops_.insert(loops_.begin(), {1, 0, 0});

  Loop& columns = loops_.back();
  Loop& rows = loops_[loops_.size() - 2];
  band_ = columns.count;
  if (columns.count < shortest_inner_loop && rows.count > columns.count) {
    std::swap(rows, columns);
    band_ = 256;
  } else if (std::abs(columns.from) >= cache_line) {
    // A transpose. Walk the source's fast axis next, while its cache lines are still loaded.
    const auto reach = [](const Loop& loop) {
      return loop.from == 0 ? cache_line : std::abs(loop.from);
    };
    const auto fast =
        std::min_element(loops_.begin(), loops_.end() - 1,
                         [&](const Loop& a, const Loop& b) { return reach(a) < reach(b); });
    if (reach(*fast) < cache_line) {
      std::swap(*fast, rows);
      band_ = std::max<Index>(32, cache_line / itemsize);
    }
  }
}

template <Index Size>
void BoxCopy::copy_plane(std::byte* to, const std::byte* from) const {
  const Loop columns = loops_.back();
  Loop rows = loops_[loops_.size() - 2];
  const bool is_transpose = std::abs(rows.from) == Size && std::abs(columns.from) >= cache_line;
  if (is_transpose && rows.from < 0) {
    // From the last row to the first, the source runs forward, and can be loaded as vectors.
    to += (rows.count - 1) * rows.to;
    from += (rows.count - 1) * rows.from;
    rows = {rows.count, -rows.to, -rows.from};
  }
  const auto copy_part = [&](Index top, Index bottom, Index left) {
    for (Index first = left; first < columns.count; first += band_) {
      const Index count = std::min(band_, columns.count - first);
      for (Index row = top; row < bottom; ++row) {
        if (is_transpose && row % (cache_line / Size) == 0)
          prefetch_ahead(from + row * rows.from + first * columns.from, rows.from, columns.from,
                         count);
        copy_row<Size>(to + row * rows.to + first * columns.to, columns.to,
                       from + row * rows.from + first * columns.from, columns.from, count);
      }
    }
  };
  Index transposed_rows = 0;
  if constexpr (Size < vector_bytes) {
    constexpr Index side = vector_bytes / Size;
    if (columns.to == Size && rows.from == Size && columns.count >= side) {
      const Index transposed_columns = columns.count / side * side;
      transposed_rows = rows.count / side * side;
      transpose_plane<Size>(to, rows.to, from, columns.from, transposed_rows, transposed_columns);
      copy_part(0, transposed_rows, transposed_columns);
    }
  }
  copy_part(transposed_rows, rows.count, 0);
}

void BoxCopy::copy(std::size_t depth, std::byte* to, const std::byte* from) const {
  if (depth + 2 < loops_.size()) {
    const Loop& loop = loops_[depth];
    for (Index index = 0; index < loop.count; ++index) {
      copy(depth + 1, to + index * loop.to, from + index * loop.from);
    }
    return;
  }
  switch (itemsize_) {
    case 1: return copy_plane<1>(to, from);
    case 2: return copy_plane<2>(to, from);
    case 4: return copy_plane<4>(to, from);
    case 8: return copy_plane<8>(to, from);
    default: return copy_plane<max_itemsize>(to, from);
  }
}

void copy_box(const Shape& shape, Index itemsize, const Box& to, const ConstBox& from) {
  BoxCopy(shape, itemsize, to.strides, from.strides)(to.data, from.data);
}

}  // namespace ndc
