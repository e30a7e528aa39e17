#include "engine/parallel/scheduler.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

TEST_CASE("partitions have each task once, in order and in whole units, for any number of ranks") {
  Random random(8);
  for (int trial = 0; trial < 60; ++trial) {
    const int ranks = random.one_of({1, 2, 3, 7, 64, 1000});
    const Index unit = random.one_of<Index>({1, 1, 2, 5});
    const Index count = unit * random.between(0, random.one_of<Index>({10, 3000, 40000}));
    CAPTURE(ranks);
    CAPTURE(unit);
    CAPTURE(count);
    std::vector<int> times(count);
    Index largest = 0;
    bool is_sound = true;
    for (int rank = 0; rank < ranks; ++rank) {
      const Partition partition = Partition::balanced(count, unit, ranks, rank);
      largest = std::max(largest, partition.size());
      for (Index own = 0; own < partition.size(); ++own) {
        ++times.at(partition[own]);
        is_sound = is_sound && partition.owner_of(partition[own] / unit * unit) == rank &&
                   (own == 0 || partition[own - 1] < partition[own]);
      }
    }
    CHECK(is_sound);
    CHECK(std::count(times.begin(), times.end(), 1) == count);
    CHECK(largest <= count / ranks * 17 / 16 + unit + 1);
  }
}

TEST_CASE("a message gives back what was put in it, and no more") {
  Random random(9);
  for (int trial = 0; trial < 100; ++trial) {
    const std::string text(random.between(0, 20), static_cast<char>(random.between(0, 255)));
    const Shape shape = random.shape(4, 1000);
    const auto small = static_cast<std::uint8_t>(random.bits());
    Message first;
    first.put(small).put_text(text).put_list(shape).put_texts({text, "", "x"});
    CHECK(first.take<std::uint8_t>() == small);
    Message rest;
    rest.put_rest_of(first);
    CHECK(rest.take_text() == text);
    CHECK(rest.take_list<Index>() == shape);
    CHECK(rest.take_texts() == Strings{text, "", "x"});
    CHECK_THROWS_AS(rest.take<bool>(), Error);
  }
}

}  // namespace
}  // namespace ndc::testing
