#include <doctest/doctest.h>

#include "engine/storage/buffer.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

TEST_CASE("routines stream arrays that are larger than the budget") {
  constexpr Index budget = 8 * mebibyte;
  const ChangedSettings changed({.threads = 4, .memory = budget});
  for (const char* claim :
       {"all(cumsum(x) == x * (x + 1) // 2)",
        "all(cumsum(m, 0)[-1] == m.sum(0)) and all(cumsum(m, 1)[:, -1] == m.sum(1))",
        "all(x[x % 3 == 0] == 3 * arange(500_000))", "i = x[::10] * 7919 % len(x); all(x[i] == i)",
        "y = zeros(len(x), int); y[x[::-1]] = x; all(y == x[::-1])",
        "y = x.copy(); add.at(y, [5, -1, 5], 1); (y[5], y[-1], sum(y != x)) == (7, len(x), 2)",
        "all(sort(m[:, ::-1]) == m) and all(median(m, 0) == m.mean(0))",
        "y = x * 7919 % len(x); all(sort(y) == x) and median(y) == mean(x)",
        "y = x * 7919 % len(x); all(y[argsort(y)] == x) and all(unique(y // 3) == x[:500_000])",
        "all(add.reduceat(x, x[::1000]) == m.sum(1))",
        "all(histogram(x, 3, (0, len(x)))[0] == 500_000)",
        "y = x * 7919 % 1000; all(topk(y, 5).indices == flatnonzero(y == 999)[:5])",
        "all(topk(x, 3).indices == len(x) - [1, 2, 3])", "all(convolve(x, [1, -1], 'valid') == 1)",
        "n = m.reshape(-1, 3) % 5; all(n.T @ n == (n[:, None] * n[..., None]).sum(0))"}) {
    CAPTURE(std::string(claim));
    take_buffer_peak();
    CHECK(outcome_of(formatted("x = arange(1_500_000); m = x.reshape(1500, 1000); {}", claim)) ==
          "True");
    CHECK(take_buffer_peak() <= 2 * budget);
  }
}

TEST_CASE("a matrix times a vector is the sum of products, in any layout") {
  const ChangedSettings changed({.threads = 3, .memory = 64 * mebibyte, .tile_bytes = kibibyte});
  for (unsigned seed = 0; seed < 30; ++seed) {
    Random random(seed);
    const std::string program = formatted(
        "m = {0}(random.integers(-9, 9, size=({1}, {2}), seed=1)){3}; v = m[0] + 1; w = m[:, 0] - "
        "1; "
        "array_equal(m @ v, sum(m * v, 1)) and array_equal(w @ m, sum(m.T * w, 1)) and "
        "(m @ v[:, None]).shape == (len(m), 1) and (w[None] @ m).shape == (1, len(v))",
        random.one_of({"float32", "float64"}), random.one_of({2, 31, 32, 70, 601}),
        random.one_of({3, 32, 45, 130, 1027}), random.one_of({"", ".T", "[::-1, ::2]"}));
    CHECK_MESSAGE(outcome_of(program) == "True", program);
  }
}

TEST_CASE("sums of segments are right for any lengths, overlaps and windows") {
  for (unsigned seed = 0; seed < 30; ++seed) {
    Random random(seed);
    const ChangedSettings changed({.threads = 2,
                                   .memory = 64 * mebibyte,
                                   .tile_bytes = random.one_of<Index>({16, 1000, 64 * kibibyte})});
    const std::string program = formatted(
        "n = random.integers(-99, 99, size=5000, seed={0}); "
        "i = {1}(random.integers(0, 5000, size={2}, seed={0})); "
        "all(add.reduceat(n * {3}, i) == add.reduceat(n, i) * {3})",
        seed, random.one_of({"sort", "sort", "asarray"}), random.one_of({1, 3, 17, 90, 700}),
        random.one_of({"1.0", "(1 + 2j)"}));
    CHECK_MESSAGE(outcome_of(program) == "True", program);
  }
}

TEST_CASE("reduceat folds each segment as a reduction of its slice does, along any axis") {
  const ChangedSettings changed(
      {.threads = 3, .memory = 64 * mebibyte, .tile_bytes = 4 * kibibyte});
  for (unsigned seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const std::string program = formatted(
        "x = {1}(random.integers(1, 99, size=(3, 4, 1500), seed={0}) * {2}){3}; a = "
        "argmax(x.shape); "
        "i = unique(random.integers(0, 750, size={4}, seed={0})); "
        "r = []; for p in split(x, i, a)[1:] {{ r.append({5}.reduce(p, a)) }}; "
        "array_equal({5}.reduceat(x, i, a), stack(r, a))",
        seed, random.one_of({"int16", "float32", "float64"}), random.one_of({1, -1}),
        random.one_of({"", ".T", ".mT", "[::-1, :, ::2]", "[0, 0]"}),
        random.one_of({1, 5, 40, 300}), random.one_of({"add", "maximum", "fmin"}));
    CHECK_MESSAGE(outcome_of(program) == "True", program);
  }
}

TEST_CASE("a matrix times its own transpose has the bits that it has with a copy") {
  for (unsigned seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const ChangedSettings changed({.threads = 3,
                                   .memory = 64 * mebibyte,
                                   .tile_bytes = random.one_of<Index>({8, 512}) * kibibyte});
    const std::string program = formatted(
        "m = {}(99 * random.normal(size=(600, {}), seed=1)); x = m{}; "
        "array_equal(x.T @ x, x.T @ (x * 1)) and array_equal(x.T @ x[::-1], x.T @ (x[::-1] * 1))",
        random.one_of({"float32", "float64", "int64"}), random.one_of({136, 129, 150, 201}),
        random.one_of({"", "[3:, ::-1]"}));
    CHECK_MESSAGE(outcome_of(program) == "True", program);
  }
}

TEST_CASE("packbits gives each bit its weight") {
  for (const char* shape : {"(70,)", "(5, 16)", "(9, 3)", "(3, 0)"}) {
    CHECK(outcome_of(formatted("b = random.integers(0, 3, size={}, seed=1); n = b.shape[-1]; "
                               "all(unpackbits(packbits(b, -1), -1, n) == (b > 0)) and "
                               "all(unpackbits(packbits(b, 0, bitorder='little'), 0, len(b), "
                               "bitorder='little') == (b > 0))",
                               shape)) == "True");
  }
}

TEST_CASE("what needs a whole row or matrix refuses when the budget is too small") {
  const ChangedSettings changed({.threads = 2, .memory = 8 * mebibyte});
  for (const char* call : {"fft.fft(x)[0]", "linalg.svdvals(x.reshape(3000, -1))",
                           "linalg.det(x.reshape(3000, -1))", "searchsorted(x, 3)"}) {
    const std::string outcome = outcome_of(formatted("x = arange(9e6); {}", call));
    CHECK_MESSAGE(outcome.ends_with("of memory, and the budget is 8.0 MiB"), outcome);
  }
}

TEST_CASE("routines give the same bits for any threads and budget") {
  for (const char* call :
       {"x @ x.T", "x.T @ x", "cumsum(x, 0)", "fft.fft(x)", "groupby(x, arange(700) % 9, 'std')",
        "linalg.inv(x.reshape(-1, 5, 5))", "convolve(x.ravel(), x[0])", "x @ x[0]",
        "partition(x.ravel(), 9000) * arange(x.size, dtype=float32)",
        "add.reduceat(x, [0, 3, 500])", "x[:, 0] @ x", "x.T @ x[:, 0]",
        "add.reduceat(x.ravel(), arange(300) ** 3 % x.size)",
        "add.reduceat(x.ravel(), arange(220) ** 2)"}) {
    const auto bits = [&](int threads, Index memory) {
      const ChangedSettings changed(
          {.threads = threads, .memory = memory, .tile_bytes = 8 * kibibyte});
      return outcome_of(formatted(
          "x = float32(random.normal(size=(700, 75), seed=1)); sum(({}).view(uint32))", call));
    };
    CAPTURE(std::string(call));
    const std::string alone = bits(1, 256 * mebibyte);
    CHECK(alone.find("error") == alone.npos);
    CHECK(bits(4, 256 * mebibyte) == alone);
    CHECK(bits(3, 100 * kibibyte) == alone);
  }
}

TEST_CASE("a Fourier transform of any length agrees with its definition") {
  for (const Index length : {1, 2, 3, 30, 31, 37, 64, 74, 101, 134, 211, 250}) {
    CAPTURE(length);
    CHECK(outcome_of(
              formatted("n = {}; i = arange(n); x = random.normal(size=(n, 2), seed=n) @ [1, 1j]; "
                        "allclose(fft.fft(x), exp(-2j * pi * (outer(i, i) % n) / n) @ x, 0, 1e-12) "
                        "and allclose(fft.ifft(fft.fft(x)), x, 0, 1e-13)",
                        length)) == "True");
  }
  // A quadratic method would not finish.
  CHECK(outcome_of(
            "n = 100_003; abs(fft.fft(exp(2j * pi * 7 * arange(n) / n))[7] / n - 1) < 1e-12") ==
        "True");
}

TEST_CASE("real, single-precision, long and many-dimensional transforms agree with plain ones") {
  for (const Index length : {1, 2, 4, 6, 9, 22, 67, 134, 600, 16'400, 3 * 61 * 61}) {
    for (const char* dtype : {"float32", "float64"}) {
      const std::string program = formatted(
          "n = {}; x = random.normal(size=(11 if n < 999 else 2, n), seed=n).astype({}); "
          "z = complex128(x); f = fft.fft(z); k = array([0, 1, n // 3, n - 1]) % n; "
          "def near(a, b) = a.real.dtype == x.dtype and "
          "allclose(a, b, 0, 30 * finfo(x.dtype).eps * abs(b).max()); "
          "all([allclose(f[:, k], z @ exp(-2j * pi * (outer(arange(n), k) % n) / n), 0, 1e-11), "
          "near(fft.fft(x), f), near(fft.ifft(x), f.conj() / n), near(fft.ifft(fft.fft(x)), z), "
          "near(fft.rfft(x), f[:, :n // 2 + 1]), near(fft.irfft(fft.rfft(x), n), x), "
          "near(fft.hfft(fft.ihfft(x), n), x), near(fft.fft2(x), fft.fft(f, axis=0)), "
          "near(fft.ifft2(x.T), fft.ifft2(z.T)), array_equal(fft.rfft(x)[1], fft.rfft(x[1]))])",
          length, dtype);
      INFO(program);
      CHECK(outcome_of(program) == "True");
    }
  }
}

TEST_CASE("a product that goes straight to a file has the bits of one that is kept") {
  const TemporaryFolder folder;
  for (const Index memory : {kibibyte, 64 * mebibyte}) {
    const ChangedSettings changed({.threads = 3, .memory = memory, .tile_bytes = 2 * kibibyte});
    for (const char* shapes :
         {"(70, 20), (20, 90)", "(101, 600), (600, 67)", "(3, 40, 9), (3, 9, 75)"}) {
      const std::string program = formatted(
          "a, b = [random.normal(size=s, seed=1) for s in [{}]]; o = '{}'; save(o, a @ b); "
          "array_equal(load(o), a @ b) and allclose(load(o), sum(a[..., None] * b[..., None, :, "
          ":], -2))",
          shapes, folder / "o.npy");
      INFO(program);
      CHECK(outcome_of(program) == "True");
    }
  }
}

TEST_CASE("a Fourier transform down the columns has the bits of one along the rows") {
  for (const Index memory : {64 * kibibyte, 64 * mebibyte}) {
    const ChangedSettings changed({.threads = 2, .memory = memory, .tile_bytes = 16 * kibibyte});
    for (const char* shape :
         {"(30, 32)", "(30, 101)", "(7, 1, 40)", "(50, 4, 33)", "(3, 12, 5, 9)"}) {
      for (const char* dtype : {"complex64", "complex128"}) {
        const std::string program = formatted(
            "x = (random.normal(size={0}, seed=1) + 1j * random.normal(size={0}, seed=2))"
            ".astype({1}); x = fft.fft(x); "
            "all([array_equal(moveaxis(f(y, axis=k), k, -1), f(moveaxis(y, k, -1).copy())) "
            "for f in [fft.fft, fft.ifft] for y in [x, x.T] for k in range(x.ndim)])",
            shape, dtype);
        INFO(program);
        CHECK(outcome_of(program) == "True");
      }
    }
  }
}

TEST_CASE("large decompositions, real and complex, multiply back") {
  for (const char* unit : {"0", "1j"}) {
    for (
        const char* claim :
        {"near(a @ linalg.solve(a, tall[:100]), tall[:100])",
         "s = stack([a, a.T]); near(linalg.inv(s) @ s, eye(100))",
         "near(linalg.slogdet(a).sign * linalg.slogdet(a[[1, 0, *range(2, 100)]]).sign.conj(), -1)",
         "near(linalg.det(triu(a) / 9 + eye(100)), prod(diagonal(a) / 9 + 1))",
         "c = linalg.cholesky(h @ h); near(c @ c.T.conj(), h @ h) and near(triu(c, 1), 0)",
         "q, r = linalg.qr(tall); near(q @ r, tall) and near(tril(r, -1), 0)",
         "q, r = linalg.qr(tall, 'complete'); near(q @ r, tall) and near(q @ q.T.conj(), eye(130))",
         "q, r = linalg.qr(tall.T); near(q @ r, tall.T)",
         "u, s, v = linalg.svd(tall, False); near(u * s @ v, tall)",
         "near(linalg.svd(tall, False)[1], linalg.svdvals(tall))",
         "u, s, v = linalg.svd(tall.T); near(u * s @ v[:97], tall.T) and v.shape == (130, 130)",
         "w, v = linalg.eigh(tril(h)); near(h @ v, v * w) and near(w, linalg.eigvalsh(h))",
         "w, v = linalg.eig(a); near(a @ v, v * w) and near(sum(linalg.eigvals(a)), trace(a))",
         "near(linalg.lstsq(tall, tall[:, :2] + 1)[0], linalg.pinv(tall) @ (tall[:, :2] + 1))",
         "near(linalg.lstsq(tall.T, a[:97, 0])[0], linalg.pinv(tall.T) @ a[:97, 0])",
         "near(linalg.lstsq(t, t[:, :2] + 1)[0], linalg.pinv(t) @ (t[:, :2] + 1))",
         "near(linalg.lstsq(t, t[:, 0])[3], linalg.svdvals(t))",
         "t[:, 5] = t[:, 9]; near(linalg.lstsq(t, t[:, 5])[0][[5, 9]], 0.5)",
         "t = t * 1e306; near(linalg.lstsq(t, t[:, 5])[0], arange(97) == 5)",
         "a[7] = 0; linalg.cond(a, 1) == inf and linalg.matrix_rank(a) == 99"}) {
      const std::string program = formatted(
          "r = random.normal(size=(2, 130, 100), seed=3); m = r[0] + {} * r[1]; "
          "a = m[:100].copy(); t = vstack([m, m * m])[:, :97].copy(); "
          "tall = m[:, :97].copy(); h = a + a.T.conj(); def near(x, y) = allclose(x, y, 1e-9, "
          "1e-9); {}",
          unit, claim);
      INFO(program);
      CHECK(outcome_of(program) == "True");
    }
  }
  CHECK(outcome_of("linalg.inv(ones((99, 99)))") == "error: the matrix is singular");
  CHECK(outcome_of("linalg.cholesky(-eye(99))") == "error: the matrix is not positive definite");
  for (const char* name : {"svd", "eig", "eigh"}) {
    CHECK(outcome_of(formatted("linalg.{}(full((99, 99), nan))", name)) ==
          "error: the matrix has a NaN or an infinity");
  }
}

TEST_CASE("a tall least-squares problem streams, and a tall Gram matrix is symmetric") {
  const ChangedSettings changed({.threads = 2, .memory = mebibyte});
  CHECK(outcome_of("t = linspace(0, 1, 2_000_003); a = stack([t ** 0, t, t * t], 1); "
                   "x, r, rank, s = linalg.lstsq(a, stack([2 - 3 * t + t * t, t * nan], 1)); "
                   "allclose(x[:, 0], [2, -3, 1], 0, 1e-12) and all(isnan(x[:, 1])) and rank == 3 "
                   "and r[0] < 1e-18 and allclose(s ** 2, linalg.eigvalsh(a.T @ a)[::-1])") ==
        "True");
  const ChangedSettings small({.threads = 2, .memory = 64 * mebibyte, .tile_bytes = 32 * kibibyte});
  CHECK(outcome_of("x = float32(random.integers(-3, 4, (2700, 150), seed=1)); "
                   "array_equal(x.T @ x, x.T @ (x + 0))") == "True");
}

TEST_CASE("the symmetric product of a wide file is exact, whatever rows its bands leave over") {
  const TemporaryFolder folder;
  for (const char* dtype : {"float32", "float64"}) {
    for (const int columns : {256, 305}) {
      const std::string program = formatted(
          "save('{0}', {1}(random.integers(-3, 4, (515, {2}), seed=1))); x = load('{0}'); "
          "array_equal(x.T @ x, int64(x).T @ int64(x))",
          folder / formatted("{}-{}.npy", dtype, columns), dtype, columns);
      CHECK_MESSAGE(outcome_of(program) == "True", program);
    }
  }
}

TEST_CASE("decompositions of matrices with repeated singular values multiply back") {
  for (int seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    CHECK(outcome_of(formatted("rng = random.default_rng({}); m = kron(rng.integers(-1, 2, (5, "
                               "4)), eye(9)) * (1j if {} else 1); "
                               "u, s, v = linalg.svd(m, False); allclose(u * s @ v, m, 0, 1e-11) "
                               "and allclose(v @ v.T.conj(), eye(36), 0, 1e-11)",
                               seed, seed % 2)) == "True");
  }
}

TEST_CASE("random numbers have their distributions, and any part can be made alone") {
  for (const char* claim :
       {"x = random.uniform(2, 5, 10 ** 5, seed=1); x.min() >= 2 and x.max() < 5 and "
        "abs(histogram(x, 10, (2, 5))[0] - 10 ** 4).max() < 400",
        "x = random.normal(1, 2, 10 ** 5, seed=1); allclose(quantile(x, [0.02275, 0.5, 0.84134]), "
        "[-3, 1, 3], 0, 0.06)",
        "x = random.normal(size=10 ** 5, seed=1); abs(corrcoef([x, roll(x, 1), "
        "random.normal(size=10 ** 5, seed=2)]) - eye(3)).max() < 0.015",
        "abs(bincount(random.integers(-2, 3, 10 ** 5, int8, seed=1) + 2) - 20000).max() < 500",
        "all([allclose([x.mean(), x.var()], moments, 0.03) for x, moments in [(random.poisson(3, "
        "50000, seed=1), 3), (random.poisson(1e4, 50000, seed=1), 1e4), (random.binomial(100, 0.3, "
        "50000, seed=1), [30, 21]), (random.gamma(0.5, 4, 10 ** 5, seed=1), [2, 8])]])",
        "c = [[2, 1], [1, 3]]; allclose(cov(random.multivariate_normal([0, 5], c, 10 ** 5, "
        "seed=1).T), c, 0.03)",
        "abs(mean(random.integers(-2 ** 63, 2 ** 63, 10 ** 5, seed=1)) / 2 ** 63) < 0.01",
        "all([array_equal(sort(random.permutation(n, seed=n)), arange(n)) for n in [0, 1, 2, 255, "
        "256, 1000, 70001]])",
        "counts = unique([random.permutation(3, seed=s) @ [1, 3, 9] for s in range(1200)], "
        "return_counts=True)[1]; len(counts) == 6 and abs(counts - 200).max() < 55",
        "abs(bincount(random.choice(3, 10 ** 5, p=[0.2, 0, 0.8], seed=1)) - [20000, 0, "
        "80000]).max() < 500",
        "all(random.normal(size=(10 ** 6, 10 ** 6), seed=3)[0, 5:9] == random.normal(size=9, "
        "seed=3)[5:])",
        "x = random.uniform(size=5); all(x == x) and all(x != random.uniform(size=5))"}) {
    CAPTURE(std::string(claim));
    CHECK(outcome_of(claim) == "True");
  }
}

}  // namespace
}  // namespace ndc::testing
