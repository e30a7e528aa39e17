#include "engine/algorithms/sort/sorting.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>

#include "engine/algorithms/sort/ordering.h"
#include "engine/graph/creation.h"
#include "engine/storage/stored_array.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

/// Spread over all bit patterns, bunched, mostly one value, or full of special ones.
template <class T>
std::vector<T> some_values(Random& random, Index count) {
  using Limits = std::numeric_limits<T>;
  const Index style = random.between(0, 4);
  std::vector<T> values(count);
  for (T& value : values) {
    const std::uint64_t bits = random.bits();
    std::memcpy(&value, &bits, sizeof value);
    if (style == 1) value = static_cast<T>(random.between(0, 100));
    if (style == 2 && random.between(0, 9) > 0) value = 7;
    if (style == 3) value = static_cast<T>(1 + random.fraction() * random.one_of({1e-13, 50.0}));
    if (style == 4) {
      value = random.one_of<T>({T{0}, static_cast<T>(-T{0}), Limits::quiet_NaN(),
                                Limits::infinity(), Limits::lowest(), Limits::max(), value});
    }
  }
  return values;
}

template <class T>
NodePtr array_of(const std::vector<T>& values, const Shape& shape) {
  const auto array = std::make_shared<StoredArray>(ArrayType{dtype_of<T>, shape});
  array->allocate();
  array->write(whole_region(shape), reinterpret_cast<const std::byte*>(values.data()));
  return make_leaf(array);
}

template <class T>
std::vector<T> elements_of(const NodePtr& array) {
  std::vector<T> elements(array->size());
  std::memcpy(elements.data(), bytes_of(array).data(), elements.size() * sizeof(T));
  return elements;
}

template <class T>
void check_sorts(Random& random) {
  const Index rows = random.one_of<Index>({1, 1, 2, 9, 40});
  const Index length = random.between(1, random.one_of<Index>({40, 600, 6000}) / (1 + rows / 9));
  const Index rank = random.between(0, length - 1);
  CAPTURE(rows);
  CAPTURE(length);
  const std::vector<T> values = some_values<T>(random, rows * length);
  const NodePtr array = array_of(values, {rows, length});
  const auto in_order = elements_of<T>(sorted(array));
  const auto positions = elements_of<Index>(sorting_positions(array));
  const auto parted = elements_of<Index>(partitioning_positions(array, {rank}));
  const auto chosen = elements_of<T>(at_ranks(array, array_of<Index>({rank}, {1, 1})));
  const auto top = elements_of<Index>(largest(array, rank + 1)[1]);

  const SortsBefore before;
  const auto ties = [&](T x, T y) { return !before(x, y) && !before(y, x); };
  for (Index row = 0; row < rows; ++row) {
    const Index start = row * length;
    const auto rises = [&](Index i, Index j) {
      return before(values[start + i], values[start + j]);
    };
    std::vector<Index> expected(length);
    std::iota(expected.begin(), expected.end(), 0);
    std::stable_sort(expected.begin(), expected.end(), rises);
    REQUIRE(std::equal(expected.begin(), expected.end(), positions.begin() + start));
    REQUIRE(std::equal(expected.begin(), expected.end(), in_order.begin() + start,
                       [&](Index i, T value) { return ties(values[start + i], value); }));
    REQUIRE(ties(chosen[row], values[start + expected[rank]]));

    std::vector<Index> halves(parted.begin() + start, parted.begin() + start + length);
    REQUIRE(halves[rank] == expected[rank]);
    const auto strictly = [&](Index i, Index j) { return rises(i, j) || (!rises(j, i) && i < j); };
    std::sort(halves.begin(), halves.begin() + rank, strictly);
    std::sort(halves.begin() + rank, halves.end(), strictly);
    REQUIRE(halves == expected);

    std::stable_sort(expected.begin(), expected.end(),
                     [&](Index i, Index j) { return rises(j, i); });
    REQUIRE(
        std::equal(expected.begin(), expected.begin() + rank + 1, top.begin() + row * (rank + 1)));
  }
}

TEST_CASE("sorts agree with a stable sort, for rows of any length, in memory or not") {
  for (unsigned seed = 0; seed < 180; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const ChangedSettings changed(
        {.threads = static_cast<int>(random.between(1, 3)),
         .memory = random.one_of<Index>({4 * kibibyte, 64 * mebibyte}),
         .tile_bytes = random.one_of<Index>({256, 4 * kibibyte, 512 * kibibyte})});
    constexpr std::array checks{check_sorts<std::int8_t>,  check_sorts<std::uint16_t>,
                                check_sorts<std::int32_t>, check_sorts<std::int64_t>,
                                check_sorts<float>,        check_sorts<double>};
    checks[seed % checks.size()](random);
  }
}

TEST_CASE("a search in an evenly spaced table finds what counting does") {
  for (int seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    CHECK(outcome_of(formatted(
              "rng = random.default_rng({}); t = linspace(-rng.random(), 9, rng.integers(3, 40)); "
              "k = concatenate([t, nextafter(t, inf), nextafter(t, -inf), rng.normal(4, 9, 99), "
              "[inf, -inf]]); all(searchsorted(t, k) == sum(t < k[:, None], 1)) and "
              "all(searchsorted(t, k, 'right') == sum(t <= k[:, None], 1)) and "
              "all(searchsorted(t, k * nan) == len(t))",
              seed)) == "True");
  }
}

}  // namespace
}  // namespace ndc::testing
