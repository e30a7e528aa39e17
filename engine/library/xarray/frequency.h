#pragma once

#include "engine/library/support.h"
#include "engine/types/time.h"

namespace ndc::library {

/// One of pandas's steps of time, such as "6h", "W", "MS" or "QE-NOV".
class Frequency {
 public:
  explicit Frequency(std::string_view text);

  /// Whether it marks the ends of periods, so that those are closed and labelled on the right.
  bool marks_ends() const { return marks_ends_; }
  bool is_fixed() const { return period_ == 0; }

  /// Throws unless it is_fixed().
  NodePtr duration() const;

  /// `count` dates, so many steps apart. If it is not fixed, they begin on the first of its days
  /// that is not before `start`.
  NodePtr dates_from(const NodePtr& start, Index count) const;

  /// Enough dates_from() the start to pass the end.
  Index count_between(const NodePtr& start, const NodePtr& end) const;

  /// The edge at which pandas begins the bins for times from `first` on. A fixed step counts from
  /// `origin`.
  NodePtr first_edge(const NodePtr& first, const NodePtr& origin, bool is_closed_right) const;

 private:
  /// The day with that number among those that it marks, for an array of numbers.
  NodePtr marked_days(const NodePtr& numbers, Calendar calendar) const;
  /// The number of the last one that is not after the date, or else of the first not before it.
  Index number_near(const NodePtr& date, bool rounds_up) const;

  std::string text_;
  Index count_ = 1;
  TimeUnit unit_ = TimeUnit::day;
  /// In months or in days: it marks one of so many, with this remainder. 0 for a fixed step.
  Index period_ = 0;
  Index remainder_ = 0;
  bool marks_ends_ = false;
};

/// A duration, or a string for a fixed Frequency.
NodePtr to_duration(const Value& value);

}  // namespace ndc::library
