#include <doctest/doctest.h>

#include <fstream>

#include "engine/base/profile.h"
#include "engine/parallel/workers.h"
#include "engine/storage/file.h"
#include "engine/storage/file_mappings.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

/// How often that happens in a program, which must print `expected`.
Index count_in(const std::string& program, Event event, const std::string& expected = "True") {
  CAPTURE(program);
  start_counting_events();
  CHECK(outcome_of(program) == expected);
  return event_count(event);
}

TEST_CASE("outputs and reductions over one input read it once") {
  const TemporaryFolder folder;
  const ChangedSettings changed(
      {.threads = 3, .memory = 64 * mebibyte, .tile_bytes = 16 * kibibyte});
  const std::string files = formatted("i = '{}'; o = '{}'; ", folder / "x.npy", folder / "o.h5");
  REQUIRE(outcome_of(files + "save(i, arange(200_000).reshape(500, 400) % 7)").empty());
  constexpr Index size = Index{200'000} * 8;
  for (const auto& [program, printed] : std::initializer_list<std::array<const char*, 2>>{
           {"min(x), max(x), sum(x)", "(0, 6, 599994)"},
           {"max(sum(x, 0)) + max(sum(x, 1))", "2709"},
           {"save(o, dict(twice=2 * x, odd=x % 2 == 1, rows=sum(x, 1), top=max(x)))", ""}}) {
    const Index read = count_in(files + "x = load(i); " + program, Event::byte_read, printed);
    CHECK(read >= size);
    CHECK(read < size * 1.1);
  }
  CHECK(outcome_of(files + "x = load(i); g = load(o); all(g.twice == 2 * x) and g.top == 6 and "
                           "all(g.odd == (x % 2 == 1)) and all(g.rows == x @ ones(400))") ==
        "True");
}

TEST_CASE("a pass decodes each chunk once, however it cuts across them and whatever the budget") {
  const TemporaryFolder folder;
  const std::string files = formatted("p = '{}'; q = '{}'; m = arange(360_000).reshape(600, 600); ",
                                      folder / "p.h5", folder / "q.h5");
  REQUIRE(outcome_of(files + "save(p, m, compress='gzip', chunks=(4, 600)); "
                             "save(q, m, compress='gzip', chunks=(600, 4))")
              .empty());
  for (const Index memory : {64 * mebibyte, 1 * mebibyte}) {
    CAPTURE(memory);
    const ChangedSettings changed({.threads = 2, .memory = memory, .tile_bytes = 32 * kibibyte});
    const auto decoded = [&](const char* claim) {
      return count_in(files + "a = load(p); b = load(q); " + claim, Event::chunk_decoded);
    };
    CHECK(decoded("all(a == b)") == 300);
    CHECK(decoded("all(median(a, 0) == m.mean(0))") == 150);
    CHECK(decoded("all(cumsum(b, 1) == cumsum(m, 1))") == 150);
    CHECK(decoded("all(a + a.T == m + m.T)") <= (memory > mebibyte ? 150 : 300));
  }
}

TEST_CASE("indices along a slow axis read their array only a few times") {
  const TemporaryFolder folder;
  const ChangedSettings changed({.threads = 2, .memory = 8 * mebibyte});
  const std::string file = formatted("p = '{}'; ", folder / "z.npy");
  REQUIRE(outcome_of(file + "save(p, arange(400_000).reshape(400, -1) * -1j)").empty());
  for (const char* claim :
       {"all(sort(z, 0)[0] == z[-1])", "all(take_along_axis(z, argsort(z.imag, 0), 0) == z[::-1])",
        "all(sort(take(sort(z, 0), arange(14), 0), 0)[0] == z[-1])"})
    CHECK(count_in(file + "z = load(p); " + claim, Event::byte_read) < 8 * 6'400'000);
}

TEST_CASE("a result that would only be copied goes straight to its file") {
  const TemporaryFolder folder;
  const ChangedSettings changed(
      {.threads = 2, .memory = 256 * kibibyte, .tile_bytes = 8 * kibibyte});
  const std::string files = formatted("i = '{}'; o = '{}'; ", folder / "x.npy", folder / "o.npy");
  REQUIRE(outcome_of(files + "save(i, arange(90_000).reshape(300, 300))").empty());
  for (const std::string call : {"x.T.reshape(-1)", "x.T.reshape(9, -1, 50)", "cumsum(x, 0)",
                                 "cumsum(x).reshape(2, -1)", "x[x % 3 > 0]"}) {
    CHECK(count_in(formatted("{}x = load(i); save(o, {})", files, call), Event::byte_spilled, "") ==
          0);
    CHECK(outcome_of(formatted("{}x = load(i); array_equal(load(o), {})", files, call)) == "True");
  }
}

TEST_CASE("tiles that cross the rows of a file arrive whole, in bands of any size") {
  const TemporaryFolder folder;
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const std::string files = formatted("i = '{}'; o = '{}'; ", folder / formatted("i{}.npy", seed),
                                        folder / formatted("o{}.npy", seed));
    const std::string make = formatted(
        "m = random.integers(99, size=({}, {}, {}), dtype={}, seed=1); ", random.between(1, 3),
        random.between(150, 400), random.between(150, 400), random.one_of({"uint8", "int64"}));
    const char* const transposed = random.one_of({".T", ".mT", ".transpose(2, 0, 1)"});
    REQUIRE(outcome_of(files + make + "save(i, m)").empty());
    {
      const ChangedSettings changed({.threads = static_cast<int>(random.between(1, 4)),
                                     .memory = random.one_of<Index>({200, 900, 9000}) * kibibyte,
                                     .tile_bytes = 4 * kibibyte});
      REQUIRE(outcome_of(formatted("{}save(o, load(i){} + 1)", files, transposed)).empty());
    }
    CHECK(outcome_of(formatted("{}{}array_equal(load(o), m{} + 1)", files, make, transposed)) ==
          "True");
  }
}

TEST_CASE("a tile that fails ends the wait for its band") {
  const TemporaryFolder folder;
  const std::string files = formatted("i = '{}'; o = '{}'; ", folder / "x.npy", folder / "o.npy");
  REQUIRE(outcome_of(files + "x = ones((600, 600), int); x[300, 90] = -1; save(i, x)").empty());
  const ChangedSettings changed({.threads = 4, .memory = mebibyte, .tile_bytes = 4 * kibibyte});
  CHECK(outcome_of(files + "save(o, 2 ** load(i).T)").starts_with("error"));
  CHECK(!std::filesystem::exists(folder / "o.npy"));
}

TEST_CASE(
    "a file that is viewed in place gives the bits that a copy does, whatever its bools hold") {
  const TemporaryFolder folder;
  const std::string path = folder / "b.npy";
  const std::string files = formatted("b = '{}'; f = '{}'; ", path, folder / "f.npy");
  REQUIRE(outcome_of(files + "save(b, arange(10 ** 6) % 4 == 3); "
                             "save(f, random.random((1000, 256), float32, seed=1))")
              .empty());
  std::fstream(path).seekp(-1, std::ios::end).put(7);
  const std::string program =
      files +
      "x = load(f); sum(load(b)), sum(~load(b)), sum(packbits(load(b))), "
      "sum(x[:, 7]), sum(x.ravel()[5::2001]), sum(x[::3, 1:200:50]), "
      "sum(float64(x @ x[0])), sum(x.T @ x[:, 0]), sum(x[::-1].T @ x[:, 0]), "
      "sum(x.view(uint64) >> 40), sum(add.reduceat(x, [0, 100], 1)), "
      "sum(add.reduceat(x.ravel(), [0, 9999]))";
  const auto with = [&](Index memory) {
    const ChangedSettings changed({.threads = 2, .memory = memory, .tile_bytes = 200 * kibibyte});
    return outcome_of(program);
  };
  CHECK(with(1024 * mebibyte).starts_with("(250000, 750000, 2125000, "));
  CHECK(with(1024 * mebibyte) == with(mebibyte));
}

TEST_CASE("the gaps in a zero-copy view do not count as read") {
  const TemporaryFolder folder;
  const std::string file = formatted("p = '{}'; ", folder / "x.npy");
  REQUIRE(outcome_of(file + "save(p, ones((1000, 2000)))").empty());
  const ChangedSettings changed({.threads = 2, .memory = 1024 * mebibyte});
  // Of 16 MB, 4 are wanted. Where the file is copied instead of viewed, short gaps are read too.
  CHECK(count_in(file + "sum(load(p)[:, :500])", Event::byte_read, "500000.0") < 8'000'000);
}

TEST_CASE("a file that is truncated while it is mapped gives an error") {
  const TemporaryFolder folder;
  const std::string path = folder / "x.npy";
  REQUIRE(outcome_of(formatted("save('{}', full(10 ** 6, 7, uint8))", path)).empty());
  const ChangedSettings changed({.threads = 1, .memory = 1024 * mebibyte});
  const FilePtr file = File::open_for_reading(path);
  const auto read_across_truncation = [&](Index /*task*/) {
    const volatile std::byte* data = FileMappings::try_view(file, 4096, 500'000);
    REQUIRE((data != nullptr));
    CHECK((data[0] == std::byte{7}));
    std::filesystem::resize_file(path, 100);
    CHECK((data[400'000] == std::byte{0}));
  };
  CHECK_THROWS_WITH(run_tasks({}, 1, read_across_truncation), doctest::Contains("was truncated"));
}

TEST_CASE("any layout, budget and number of threads gives the bits that memory does") {
  const TemporaryFolder folder;
  for (unsigned seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const Index side = random.between(60, 130);
    const std::string make =
        formatted("x = random.integers(-99, 99, ({0}, {0}), seed={1}); ", side, seed);
    const std::string path = folder / formatted("{}.{}", seed, seed % 3 == 0 ? "npy" : "h5");
    const std::string options = seed % 3 == 0 ? ""
                                              : formatted(", compress='gzip', chunks=({}, {})",
                                                          random.one_of<Index>({1, 7, side}),
                                                          random.one_of<Index>({2, 33, side}));
    REQUIRE(outcome_of(formatted("{}save('{}', x{})", make, path, options)).empty());
    for (const char* call : {"x + x.T",
                             "x.T.reshape(-1)",
                             "x[::2, 3::3].T * 2",
                             "cumsum(x, 0)",
                             "cumsum(x.T)",
                             "maximum.accumulate(x, 1)",
                             "x[x > 0]",
                             "x.T[x > 50]",
                             "x[x[0] % len(x)]",
                             "x.ravel()[x.ravel() * 61 % x.size]",
                             "x[x % len(x), x.T % len(x)]",
                             "y = x.ravel(); y[x.ravel() * 61 % x.size] = arange(x.size); y",
                             "sort(x, 0)",
                             "argsort(x, None)",
                             "quantile(x, [0.25, 0.5])",
                             "unique(x, return_counts=True)",
                             "histogram(x, 7)[0]",
                             "x @ x.T",
                             "x @ x[0]",
                             "add.reduceat(x, [0, 9, 5, 5, 50], 1)",
                             "sum(x, 0), max(x, 1), argmin(x)",
                             "sum(x, 1), sum(int8(x), 1), sum(x / 4, 1), round(var(x, 1), 6)"}) {
      CAPTURE(seed);
      CAPTURE(std::string(call));
      const std::string expected = outcome_of(make + call);
      REQUIRE(!expected.starts_with("error"));
      const ChangedSettings changed({.threads = static_cast<int>(random.between(1, 4)),
                                     .memory = random.one_of<Index>({8, 100, 9000}) * kibibyte,
                                     .tile_bytes = random.one_of<Index>({1, 4}) * kibibyte});
      const bool is_same =
          outcome_of(formatted("x = asarray(load('{}')); {}", path, call)) == expected;
      CHECK(is_same);
    }
  }
}

}  // namespace
}  // namespace ndc::testing
