#include "engine/algorithms/random.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numbers>

#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/ops/philox.h"
#include "engine/types/element_types.h"

namespace ndc::algorithms {
namespace {

NodePtr random_words(const Shape& shape, Purpose purpose, RandomSeed seed) {
  ArrayType{DType::uint64, shape}.validate();
  const auto generate = [=](const Interval& positions, std::byte* out) {
    std::array<std::uint64_t, 4> words{};
    Index current = -1;
    for (Index index = 0; index < positions.count; ++index) {
      const Index position = positions.start + index * positions.step;
      if (position / 4 != current) words = philox(current = position / 4, purpose, seed);
      reinterpret_cast<std::uint64_t*>(out)[index] = words[position % 4];
    }
  };
  return reshape(generated("random", DType::uint64, element_count(shape), generate), shape);
}

NodePtr fractions(const Shape& shape, Purpose purpose, RandomSeed seed) {
  return each("right_shift", random_words(shape, purpose, seed), 11) * 0x1p-53;
}

/// A draw from the ufunc of that name, whose first operand is a key for each element.
NodePtr sampled(std::string_view name, const Shape& shape, RandomSeed seed,
                std::initializer_list<NodePtr> parameters) {
  std::vector<Operand> operands(1 + parameters.size(),
                                random_words(shape, Purpose::sampling, seed));
  std::copy(parameters.begin(), parameters.end(), operands.begin() + 1);
  return apply_ufunc(name, std::move(operands));
}

/// A Feistel network permutes the numbers of some width. Applying it again until the result is
/// below `count` permutes those.
class Shuffle {
 public:
  Shuffle(Index count, RandomSeed seed)
      : count_(count),
        seed_(seed),
        // Narrow networks mix slowly, and reach only even permutations of their whole range.
        width_(std::max(static_cast<int>(std::bit_width(count_)), 8)),
        rounds_(width_ < 16 ? 12 : 6),
        known_(width_ >= 12 && width_ <= 30 ? std::size_t(rounds_) << (width_ + 1) / 2 : 0) {}

  Index operator()(std::uint64_t position) const {
    do {
      for (int round = 0, low_bits = width_ / 2; round < rounds_;
           ++round, low_bits = width_ - low_bits) {
        const int high_bits = width_ - low_bits;
        const std::uint64_t low = position & ((std::uint64_t{1} << low_bits) - 1);
        position = low << high_bits | (position >> low_bits ^ noise(round, low, high_bits));
      }
    } while (position >= count_);
    return static_cast<Index>(position);
  }

 private:
  std::uint64_t noise(int round, std::uint64_t half, int bits) const {
    const auto drawn = [&] {
      return philox(half, Purpose::shuffle, seed_, round)[0] >> (64 - bits);
    };
    if (known_.empty()) return drawn();
    std::atomic<std::uint16_t>& entry = known_[half * rounds_ + round];
    if (const std::uint16_t stored = entry.load(std::memory_order_relaxed)) return stored - 1;
    const std::uint64_t value = drawn();
    entry.store(value + 1, std::memory_order_relaxed);
    return value;
  }

  std::uint64_t count_;
  RandomSeed seed_;
  int width_;
  int rounds_;
  /// Half of a number has few values, so each round's noise is kept, plus 1.
  mutable std::vector<std::atomic<std::uint16_t>> known_;
};

}  // namespace

NodePtr random_fractions(const Shape& shape, RandomSeed seed) {
  return fractions(shape, Purpose::fraction, seed);
}

NodePtr random_normals(const Shape& shape, RandomSeed seed) {
  // The method of Box and Muller.
  return each("sqrt", -2 * each("log", 1 - fractions(shape, Purpose::radius, seed))) *
         each("cos", 2 * std::numbers::pi * fractions(shape, Purpose::angle, seed));
}

NodePtr random_exponentials(const Shape& shape, RandomSeed seed) {
  return -each("log1p", -random_fractions(shape, seed));
}

NodePtr random_offsets(const Shape& shape, const NodePtr& most, RandomSeed seed) {
  return apply_ufunc("scale_to_range",
                     {random_words(shape, Purpose::offset_high, seed),
                      random_words(shape, Purpose::offset_low, seed), broadcast_to(most, shape)});
}

NodePtr random_poisson_counts(const Shape& shape, const NodePtr& mean, RandomSeed seed) {
  return sampled("draw_poisson", shape, seed, {mean});
}

NodePtr random_binomial_counts(const Shape& shape, const NodePtr& trials, const NodePtr& chance,
                               RandomSeed seed) {
  return sampled("draw_binomial", shape, seed, {trials, chance});
}

NodePtr random_gammas(const Shape& shape, const NodePtr& order, const NodePtr& scale,
                      RandomSeed seed) {
  return sampled("draw_gamma", shape, seed, {order, scale});
}

NodePtr random_permutation(Index count, RandomSeed seed) {
  return generated("permutation", DType::int64, count,
                   [shuffle = std::make_shared<Shuffle>(count, seed)](const Interval& positions,
                                                                      std::byte* out) {
                     for (Index index = 0; index < positions.count; ++index)
                       reinterpret_cast<Index*>(out)[index] =
                           (*shuffle)(positions.start + index * positions.step);
                   });
}

}  // namespace ndc::algorithms
