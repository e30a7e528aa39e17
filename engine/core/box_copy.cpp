#include "engine/core/box_copy.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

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
  const Loop rows = loops_[loops_.size() - 2];
  for (Index first = 0; first < columns.count; first += band_) {
    const Index count = std::min(band_, columns.count - first);
    for (Index row = 0; row < rows.count; ++row) {
      copy_row<Size>(to + row * rows.to + first * columns.to, columns.to,
                     from + row * rows.from + first * columns.from, columns.from, count);
    }
  }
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
