#include "engine/algorithms/random.h"

#include <Random123/philox.h>

#include <algorithm>
#include <bit>
#include <numbers>
#include <random>

#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/types/element_types.h"

namespace ndc {
namespace {

/// So that one seed gives unrelated arrays for different purposes.
enum class Purpose : std::uint8_t {
  fraction,
  radius,
  angle,
  offset_high,
  offset_low,
  shuffle,
  sampling
};

std::array<std::uint64_t, 4> philox(std::uint64_t position, Purpose purpose, RandomSeed seed,
                                    std::uint64_t round = 0) {
  const auto words = r123::Philox4x64()(
      {{position, seed.draw, static_cast<std::uint64_t>(purpose), round}}, {{seed.key, 0}});
  return {words[0], words[1], words[2], words[3]};
}

NodePtr random_words(const Shape& shape, Purpose purpose, RandomSeed seed) {
  ArrayType{DType::uint64, shape}.validate();
  const auto generate = [=](const Interval& positions, std::byte* out) {
    std::array<std::uint64_t, 4> words{};
    Index held = -1;
    for (Index index = 0; index < positions.count; ++index) {
      const Index position = positions.start + index * positions.step;
      if (position / 4 != held) words = philox(held = position / 4, purpose, seed);
      reinterpret_cast<std::uint64_t*>(out)[index] = words[position % 4];
    }
  };
  return reshape(generated("random", DType::uint64, element_count(shape), generate), shape);
}

NodePtr fractions(const Shape& shape, Purpose purpose, RandomSeed seed) {
  return each("right_shift", random_words(shape, purpose, seed), 11) * 0x1p-53;
}

/// Scales a 128-bit fraction to the range, which leaves a bias of under 2**-64.
Fault scale_to_range(const std::byte* const* operands, std::byte* out, Index count) {
  __extension__ using Wide = unsigned __int128;
  const auto word = [&](int operand, Index index) -> Wide {
    return reinterpret_cast<const std::uint64_t*>(operands[operand])[index];
  };
  for (Index index = 0; index < count; ++index) {
    const Wide range = word(2, index) + 1;
    reinterpret_cast<std::uint64_t*>(out)[index] =
        static_cast<std::uint64_t>((word(0, index) * range + (word(1, index) * range >> 64)) >> 64);
  }
  return Fault::none;
}

/// As many words as one element needs, for methods that reject some.
class ElementEngine {
 public:
  using result_type = std::uint64_t;

  explicit ElementEngine(std::uint64_t key) : key_(key) {}
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }
  result_type operator()() { return philox(used_++, Purpose::sampling, {key_})[0]; }

 private:
  std::uint64_t key_;
  std::uint64_t used_ = 0;
};

/// `Draw` takes an engine and two parameters.
template <class Draw>
NodePtr sampled(std::string_view name, const Shape& shape, const NodePtr& first,
                const NodePtr& second, RandomSeed seed, Draw /*unused*/) {
  using Result = std::invoke_result_t<Draw, ElementEngine&, double, double>;
  const Kernel kernel = [](const std::byte* const* operands, std::byte* out, Index count) {
    for (Index index = 0; index < count; ++index) {
      ElementEngine engine(reinterpret_cast<const std::uint64_t*>(operands[0])[index]);
      reinterpret_cast<Result*>(out)[index] =
          Draw()(engine, reinterpret_cast<const double*>(operands[1])[index],
                 reinterpret_cast<const double*>(operands[2])[index]);
    }
    return Fault::none;
  };
  return make_node({dtype_of<Result>, shape}, op::Map{name, kernel},
                   {random_words(shape, Purpose::sampling, seed), first, second});
}

/// A Feistel network permutes the numbers of some width. Applying it again until the result is
/// below `count` permutes those.
Index shuffled(std::uint64_t position, Index count, RandomSeed seed) {
  // Narrow networks mix slowly, and reach only even permutations of their whole range.
  const int width =
      std::max(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count))), 8);
  const int rounds = width < 16 ? 12 : 6;
  do {
    for (int round = 0, low_bits = width / 2; round < rounds;
         ++round, low_bits = width - low_bits) {
      const int high_bits = width - low_bits;
      const std::uint64_t low = position & ((std::uint64_t{1} << low_bits) - 1);
      const std::uint64_t noise = philox(low, Purpose::shuffle, seed, round)[0] >> (64 - high_bits);
      position = low << high_bits | (position >> low_bits ^ noise);
    }
  } while (position >= static_cast<std::uint64_t>(count));
  return static_cast<Index>(position);
}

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
  return make_node({DType::uint64, shape}, op::Map{"scale_to_range", scale_to_range},
                   {random_words(shape, Purpose::offset_high, seed),
                    random_words(shape, Purpose::offset_low, seed), broadcast_to(most, shape)});
}

NodePtr random_poisson_counts(const Shape& shape, const NodePtr& mean, RandomSeed seed) {
  return sampled("poisson", shape, mean, mean, seed,
                 [](ElementEngine& engine, double rate, double /*unused*/) {
                   return rate > 0 ? std::poisson_distribution<Index>(rate)(engine) : 0;
                 });
}

NodePtr random_binomial_counts(const Shape& shape, const NodePtr& trials, const NodePtr& chance,
                               RandomSeed seed) {
  return sampled("binomial", shape, trials, chance, seed,
                 [](ElementEngine& engine, double count, double each) {
                   return std::binomial_distribution<Index>(static_cast<Index>(count),
                                                            each)(engine);
                 });
}

NodePtr random_gammas(const Shape& shape, const NodePtr& order, const NodePtr& scale,
                      RandomSeed seed) {
  return sampled("gamma", shape, order, scale, seed,
                 [](ElementEngine& engine, double alpha, double beta) {
                   return alpha > 0 ? std::gamma_distribution<>(alpha)(engine) * beta : 0;
                 });
}

NodePtr random_permutation(Index count, RandomSeed seed) {
  return generated("permutation", DType::int64, count,
                   [=](const Interval& positions, std::byte* out) {
                     for (Index index = 0; index < positions.count; ++index)
                       reinterpret_cast<Index*>(out)[index] =
                           shuffled(positions.start + index * positions.step, count, seed);
                   });
}

}  // namespace ndc
