#include <algorithm>
#include <new>

#include "engine/exec/evaluate.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/values/convert.h"
#include "tests/unit/support.h"

// A kind that ndc knows nothing of, to show that the protocol is all that one needs.

namespace ndc::testing {
namespace {

class CountingAllocator final : public Allocator {
 public:
  std::vector<Index> sizes;
  std::vector<Index> alignments;
  int live = 0;

  std::byte* allocate(Index size, Index alignment) override {
    sizes.push_back(size);
    alignments.push_back(alignment);
    ++live;
    return static_cast<std::byte*>(operator new(size, std::align_val_t(alignment)));
  }

  void release(std::byte* data, Index /*size*/) override {
    --live;
    operator delete(data, std::align_val_t(alignments.front()));
  }
};

/// It survives any ufunc and `reduce`, but two of it cannot be added.
class Tagged final : public ArrayKind, public std::enable_shared_from_this<Tagged> {
 public:
  std::shared_ptr<CountingAllocator> memory = std::make_shared<CountingAllocator>();
  mutable Strings asked;

  std::string_view name() const override { return "tagged"; }
  AllocatorPtr allocator() const override { return memory; }

  std::optional<Value> answer(const Request& request) const override {
    asked.push_back(request.name());
    const std::vector<Argument>& all = request.arguments();
    const auto tagged = std::count_if(
        all.begin(), all.end(), [](const Argument& one) { return kind_as<Tagged>(one.value); });
    if (request.ufunc() == nullptr ||
        (request.method() != Method::call && request.method() != Method::reduce) ||
        (request.ufunc()->info.name == "add" && tagged > 1))
      return std::nullopt;
    const Value plain = request.with(
        [&](const Argument& argument) { return without_kind<Tagged>(argument.value); });
    return plain.kind() ? plain : Value(to_array(plain), shared_from_this());
  }
};

/// `a` is a tagged 0, 1, .. 999, and `plain` the same without the tag.
struct TaggedSession {
  std::shared_ptr<Tagged> kind = std::make_shared<Tagged>();
  int reads = 0;
  Session session{{}, {[](std::string_view) {}, {}, [](const Error&) {}}};

  TaggedSession() {
    const ArrayType type{DType::float64, {1000}};
    const SourcePtr source = function_source(
        type, Layout::dense(type, {0}), {}, "a", [this](const Region& region, std::byte* out) {
          ++reads;
          for (Index index = 0; index < region[0].count; ++index)
            reinterpret_cast<double*>(out)[index] =
                static_cast<double>(region[0].start + index * region[0].step);
        });
    session.variables().bind("a", Value(make_leaf(source), kind));
    session.variables().bind("plain", make_leaf(source));
  }

  Value run(const std::string& program) {
    return session.run(session.parse("test", program)).value_or(None{});
  }
};

TEST_CASE_FIXTURE(TaggedSession, "a kind survives numbers and plain arrays, on either side") {
  for (const char* program : {"a + 1", "1 + a", "a + plain", "plain + a", "add(plain, a)", "-a * a",
                              "b = a; b += 1; b"}) {
    CAPTURE(program);
    CHECK(kind_as<Tagged>(run(program)) != nullptr);
  }
  CHECK(reads == 0);
  CHECK(to_truth(run("equals(asarray(a + plain), 2.0 * arange(1000))")));
}

TEST_CASE_FIXTURE(TaggedSession, "a kind is asked about the ufunc and the method") {
  run("add.reduce(sin(a) > 0)");
  CHECK(kind->asked == Strings{"sin", "greater", "add.reduce"});
  CHECK_THROWS_WITH(run("add.accumulate(a)"),
                    "add.accumulate is not defined for a tagged array of float64 (1000,)");
}

TEST_CASE_FIXTURE(TaggedSession, "what every kind declines is an error before anything runs") {
  CHECK_THROWS_WITH(run("print(sum(plain) * (a + a))"),
                    "add is not defined for a tagged array of float64 (1000,) and a tagged array "
                    "of float64 (1000,)");
  CHECK_THROWS_WITH(run("sort(a)"), "sort is not defined for a tagged array of float64 (1000,)");
  CHECK(reads == 0);
}

TEST_CASE_FIXTURE(TaggedSession, "a kind that declines leaves the call to the next") {
  CHECK(to_truth(run("equals(sparse(eye(1000)) * a, diag(plain))")));
  CHECK(kind->asked == Strings{"multiply"});
  CHECK(kind_as<Tagged>(run("named(plain, 'n') + a")) != nullptr);
}

TEST_CASE_FIXTURE(TaggedSession, "asarray strips a kind, and its allocator") {
  const Value stripped = run("asarray(a + 1)");
  CHECK(stripped.kind() == nullptr);
  CHECK(run("asarray(a) + asarray(a)").kind() == nullptr);
  computed_source(to_array(stripped));
  CHECK(kind->memory->sizes.empty());
}

TEST_CASE_FIXTURE(TaggedSession, "a kind's allocator sees each result, and no intermediate") {
  {
    const Value pair =
        run("b = sin(a) * 2 + plain; (b - asarray(b).mean()) / add.reduce(b), a > 5");
    const std::vector<NodePtr> results = to_arrays(pair);
    CHECK(kind->memory->sizes.empty());
    compute(results);
    CHECK(kind->memory->sizes == std::vector<Index>{8000, 1000});
    CHECK(kind->memory->alignments == std::vector<Index>{64, 64});
    for (const NodePtr& result : results)
      CHECK(reinterpret_cast<std::uintptr_t>(computed_source(result)->resident()) % 64 == 0);
    CHECK(bytes_of(results[1]) == std::string(6, '\0') + std::string(994, '\1'));
  }
  CHECK(kind->memory->live == 0);
}

}  // namespace
}  // namespace ndc::testing
