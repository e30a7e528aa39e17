#include "engine/parallel/ranks/job.h"
#include "engine/parallel/ranks/shares.h"
#include "engine/parallel/ranks/wire.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

/// One rank of a job in which nothing is said.
class SilentWire final : public Wire {
 public:
  SilentWire(int rank, int count) : rank_(rank), count_(count) {}

  int rank() const override { return rank_; }
  int rank_count() const override { return count_; }
  int start_sending(int, int, const Word*, int, bool) override { throw Error("silent"); }
  bool is_sent(int) override { throw Error("silent"); }
  std::optional<Arrival> probe(int, int) override { throw Error("silent"); }
  void receive(const Arrival&, int, Word*) override { throw Error("silent"); }
  void add_up(Word*, int) override { throw Error("silent"); }
  void add_up_earlier(Word*, int) override { throw Error("silent"); }

 private:
  int rank_;
  int count_;
};

TEST_CASE("shares have each task once, in order and in whole units, for any number of ranks") {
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
      const Job job(std::make_unique<SilentWire>(rank, ranks));
      const Share share(count, unit);
      largest = std::max(largest, share.size());
      for (Index own = 0; own < share.size(); ++own) {
        ++times.at(share[own]);
        is_sound = is_sound && share.owner_of(share[own] / unit * unit) == rank &&
                   (own == 0 || share[own - 1] < share[own]);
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
