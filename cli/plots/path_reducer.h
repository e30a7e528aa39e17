#pragma once

#include <array>

#include "cli/plots/drawing.h"

namespace ndc::cli {

/// Builds the path of a series. Of the points of a line that follow each other within one column of
/// pixels, it keeps the first, the highest, the lowest and the last, which look the same (M4).
class PathReducer {
 public:
  explicit PathReducer(bool joins) : joins_(joins) {}

  void add(const Vertex& point) {
    const auto column = static_cast<Index>(point.x);
    if (count_ == 0 || column != column_ || !joins_) {
      flush();
      column_ = column;
      kept_.fill({0, point});
    }
    kept_[3] = {count_++, point};
    if (point.y < kept_[1].second.y) kept_[1] = kept_[3];
    if (point.y > kept_[2].second.y) kept_[2] = kept_[3];
  }

  /// The next point is not joined to the last.
  void lift() {
    flush();
    is_down_ = false;
  }

  std::size_t size() const { return path_.size(); }

  Path finish() {
    flush();
    return std::move(path_);
  }

 private:
  void flush() {
    if (std::exchange(count_, 0) == 0) return;
    if (kept_[2].first < kept_[1].first) std::swap(kept_[1], kept_[2]);
    Index last = -1;
    for (const auto& [number, point] : kept_) {
      if (std::exchange(last, number) != number)
        path_.push_back({point.x, point.y, std::exchange(is_down_, joins_)});
    }
  }

  bool joins_;
  bool is_down_ = false;
  Path path_;
  Index column_ = 0;
  Index count_ = 0;                                 ///< Of the points in this column.
  std::array<std::pair<Index, Vertex>, 4> kept_{};  ///< Each with its number among those.
};

}  // namespace ndc::cli
