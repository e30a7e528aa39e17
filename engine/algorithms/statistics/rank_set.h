#pragma once

#include <bit>
#include <vector>

#include "engine/base/index.h"

namespace ndc::algorithms {

/// Some of the numbers below a limit, and a place among them that moves a few members at a time.
class RankSet {
 public:
  void reset(Index limit) {
    words_.assign(limit / 64 + 1, 0);
    size_ = word_ = below_ = 0;
  }

  Index size() const { return size_; }

  /// Adds a number that is not there, or removes one that is.
  void toggle(Index number) {
    const std::uint64_t bit = std::uint64_t{1} << (number % 64);
    const Index change = ((words_[number / 64] ^= bit) & bit) != 0 ? 1 : -1;
    size_ += change;
    if (number / 64 < word_) below_ += change;
  }

  /// The member that has so many smaller ones.
  Index nth(Index smaller) {
    while (below_ > smaller) below_ -= std::popcount(words_[--word_]);
    while (below_ + std::popcount(words_[word_]) <= smaller)
      below_ += std::popcount(words_[word_++]);
    std::uint64_t word = words_[word_];
    for (Index left = smaller - below_; left > 0; --left) word &= word - 1;
    return 64 * word_ + std::countr_zero(word);
  }

 private:
  std::vector<std::uint64_t> words_;
  Index size_ = 0;
  Index word_ = 0;
  Index below_ = 0;  ///< Members in the words before that one.
};

}  // namespace ndc::algorithms
