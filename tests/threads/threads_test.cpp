// What threads share in the core. Much here is left unguarded where the contract allows it, so that
// ThreadSanitizer sees if the contract is broken.

#include <doctest/doctest.h>

#include <atomic>
#include <numeric>

#include "engine/base/warnings.h"
#include "engine/parallel/workers.h"
#include "engine/storage/budget.h"
#include "engine/storage/chunks/chunked_source.h"
#include "engine/storage/stored_array.h"

namespace ndc {
namespace {

using namespace parallel;

constexpr Workers five{5};
constexpr Index tasks = 500;

Shape counting_up(Index count) {
  Shape numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::byte* bytes_at(Shape& numbers, Index position) {
  return reinterpret_cast<std::byte*>(&numbers[position]);
}

class CountingChunks final : public ChunkedSource {
 public:
  static constexpr Index length = 50;

  CountingChunks() : ChunkedSource({DType::int64, {tasks}}, {length}, 0) {}
  std::string describe() const override { return "chunks"; }

  mutable std::atomic<Index> decoded = 0;

 private:
  void decode_chunk(const Shape& origin, std::byte* out) const override {
    ++decoded;
    std::iota(reinterpret_cast<Index*>(out), reinterpret_cast<Index*>(out) + length, origin[0]);
  }
};

TEST_CASE("results are consumed in order, each from its own slot") {
  Shape slots(five.slots());
  Shape consumed;
  run_tasks_in_order(
      five, tasks, [&](Index task, int slot) { slots[slot] = task; },
      [&](Index /*task*/, int slot) { consumed.push_back(slots[slot]); });
  CHECK(consumed == counting_up(tasks));
}

TEST_CASE("tasks with affinity each run once, however they divide among the threads") {
  for (const Index count : {Index{0}, Index{3}, Index{7}, tasks}) {
    Shape runs(count);
    run_tasks_with_affinity(five, count, [&](Index task) { ++runs.at(task); });
    CHECK(runs == Shape(count, 1));
  }
}

TEST_CASE("the tasks' ordered steps take turns") {
  Shape order;
  run_tasks_with_ordered_step(five, tasks, [&](Index task, const OrderedStep& in_turn) {
    in_turn([&] { order.push_back(task); });
  });
  CHECK(order == counting_up(tasks));
}

TEST_CASE("a failure reaches the caller, and leaves no thread waiting for its turn") {
  for (Index failing = 0; failing < 20; ++failing) {
    const auto step = [&](Index task, const OrderedStep& in_turn) {
      if (task == failing) throw Error("task {} failed", task);
      in_turn([] {});
    };
    CHECK_THROWS_WITH(run_tasks_with_ordered_step(five, tasks, step),
                      formatted("task {} failed", failing).c_str());
  }
}

TEST_CASE("threads that want one chunk decode it once") {
  const CountingChunks source;
  Shape read(tasks);
  run_tasks({five.threads, 0, {.for_parts = mebibyte}}, tasks, [&](Index task) {
    source.read({{task, 1}}, bytes_at(read, task));
  });
  CHECK(read == counting_up(tasks));
  CHECK(source.decoded == tasks / CountingChunks::length);
}

TEST_CASE("threads fill and read one array, in memory or spilled, and give their buffers back") {
  const Index before = buffer_bytes_in_use();
  for (const Index memory : {Index{64}, budget().memory}) {
    set_budget({.threads = budget().threads, .memory = memory});
    StoredArray array({DType::int64, {tasks}});
    array.allocate();
    CHECK((array.data() == nullptr) == (memory == 64));
    run_tasks(five, tasks, [&](Index task) {
      const Buffer own(sizeof task);
      *reinterpret_cast<Index*>(own.data()) = task;
      array.write({{task, 1}}, own.data());
    });
    Shape read(tasks);
    run_tasks(five, tasks, [&](Index task) { array.read({{task, 1}}, bytes_at(read, task)); });
    CHECK(read == counting_up(tasks));
  }
  CHECK(buffer_bytes_in_use() == before);
}

TEST_CASE("a warning from many threads is shown once") {
  Index shown = 0;
  const WarningHandler handler(WarningMode::show, [&](const Error& /*warning*/) { ++shown; });
  run_tasks(five, tasks, [](Index task) { warn(Error("remainder {}", task % 3)); });
  CHECK(shown == 3);
}

}  // namespace
}  // namespace ndc
