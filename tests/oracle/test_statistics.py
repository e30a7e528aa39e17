"""`special`, `stats`, `spatial.distance` and `sigma_clip`, against SciPy and astropy."""

import re
from itertools import product

import numpy as np
import pytest
import xarray as xr
from scipy import special, stats
from scipy_programs import assert_agree, assert_raise_alike, sigma_clip

UNARY = """expit log_expit logit entr erf erfc erfinv erfcinv gamma gammaln digamma ndtr ndtri
j0 j1 y0 y1""".split()
BINARY = "xlogy xlog1py rel_entr gammainc gammaincc jv yv stdtr".split()
ALTERNATIVES = ["two-sided", "less", "greater"]


@pytest.fixture
def arrays(rng):
    a = rng.standard_normal((12, 5)) * 3
    gaps = np.where(rng.random(a.shape) < 0.15, np.nan, a.round())
    gaps[:, 0] = a[:, 0]
    return {
        "a": a,
        "b": rng.standard_normal((9, 5)) + 1,
        "p": rng.random((12, 5)),
        "g": gaps,
        "c": rng.standard_t(2, (7, 3, 16)),
        "h": (rng.standard_normal((12, 5)) * 50).astype("f4"),
        "i": rng.integers(-4, 9, (12, 5)),
        "u": rng.integers(0, 6, (12, 5), "u2"),
    }


def test_special_functions_over_their_domains(ndc, rng):
    edges = [-np.inf, -7.5, -3, -1, -0.25, 0, 1e-9, 0.25, 0.5, 1, 2, 7.5, 30, np.inf, np.nan]
    arrays = {"e": np.array(edges), "x": rng.uniform(-20, 20, 99), "p": rng.random(99) ** 9}
    arrays["k"] = np.array([0, 0.3, 1, 2, 45, 700.5])
    programs = [f"special.{name}({x})" for name, x in product(UNARY, ["e", "x", "p", "1 - p"])]
    # Near its root, SciPy's has only an absolute accuracy.
    programs.remove("special.gammaln(1 - p)")
    programs += [f"special.{name}(e[2:-3, None], e)" for name in BINARY]
    programs += [f"special.{name}(k[:-1, None], abs(x))" for name in BINARY]
    for name in ["betainc", "betaincc"]:
        programs += [f"special.{name}(e[:, None, None], e[:, None], e)"]
        programs += [f"special.{name}(k[:4, None, None], k[:4, None], p)"]
    for name in ["pdf", "logpdf", "cdf", "sf", "ppf", "isf"]:
        programs += [f"stats.norm.{name}({x})" for x in ["e", "p", "e, 1, k[:, None]", "0.5, x"]]
    programs += ["special.ndtr(-35)", "special.ndtri(1e-300)", "special.gammaincc(700.5, 900)"]
    programs += ["special.yv([200, 1e4], 0.5)", "special.jv([-2.5, 1e9], [[0], [3]])"]
    programs += ["special.gammainc(1e14, 1e14 + 1e6 * x)", "special.betainc(1e14, 1e14, 0.5)"]
    assert_agree(ndc, programs, arrays, rtol=1e-10, atol=0)


def test_special_functions_have_scipys_dtypes(ndc):
    arrays = {f"x{code}": np.ones(2, code) for code in "bBHilef"}
    programs = [f"special.{name}({x})" for name, x in product(UNARY, arrays)]
    programs += [f"special.{f}({k}, {x})" for f, k, x in product(BINARY, [2, 0.5], arrays)]
    for name in ["special.softmax", "special.logsumexp", "stats.norm.cdf"]:
        programs += [f"{name}({x})" for x in arrays]
    assert_agree(ndc, programs, arrays)


def test_softmax_and_logsumexp(ndc, arrays):
    inf = np.inf
    arrays["e"] = np.array([[-inf, -inf], [inf, 1], [-inf, 2], [np.nan, 0], [1e3, 999], [0, -50]])
    inputs = ["h", "h * 1e3", "i", "e, 1", "c, (0, 2)", "a, axis=-1", "3.0"]
    inputs += ["tile(h, 7), -1", "tile(e, 75)[:, 1:], 1", "tile(i, 99)[:, ::-1], 1"]
    programs = [
        f"special.{f}({x})" for f in ["softmax", "log_softmax", "logsumexp"] for x in inputs
    ]
    for rest in [
        "a, 0, p",
        "a, 1, i[0], return_sign=True",
        "a, 0, i, True",
        "e, 1, [0, 1]",
        "e, 1, [1, -1], return_sign=True",
        "h, b=2",
        "h, keepdims=True",
        "a[:0], 0",
    ]:
        programs.append(f"special.logsumexp({rest})")
    assert_agree(ndc, programs, arrays)
    assert_agree(ndc, ["special.logsumexp(e[-1])"], arrays, atol=0)


def test_descriptive_statistics(ndc, arrays):
    names = "zscore skew kurtosis sem iqr median_abs_deviation mode entropy rankdata".split()
    inputs = ["a", "h", "i", "u", "p, axis=1", "c, axis=None", "c, axis=-2", "g, axis=0"]
    inputs += ["g, axis=0, nan_policy='omit'", "full((4, 2), 0.1)", "a[:1]"]
    programs = [f"stats.{name}({x})" for name, x in product(names, inputs)]
    for name, x in product(names[1:-1], ["c, axis=(0, 2), keepdims=True", "a[:0], axis=0"]):
        programs.append(f"stats.{name}({x})")
    for method, x in product(["min", "max", "dense", "ordinal"], ["i, {!r}", "g, {!r}, axis=1"]):
        programs.append(f"stats.rankdata({x.format(method)}, nan_policy='omit')")
    for method in ["lower", "higher", "midpoint", "nearest", "hazen"]:
        programs.append(f"stats.iqr(a, 0, (90, 20), interpolation='{method}')")
    for x, share in product(["a", "h", "i", "g"], [0, 0.2, 0.45]):
        programs.append(f"stats.trim_mean({x}, {share})")
    for rest in [
        "trim_mean(g, 0.2, nan_policy='omit')",
        "trim_mean(c, 0.1, None)",
        "zscore(a, 1, 2)",
        "sem(a, ddof=0)",
        "skew(a, bias=False)",
        "kurtosis(a, 1, False, False)",
        "kurtosis(a[:3], bias=False)",
        "iqr(h, scale='normal')",
        "median_abs_deviation(a, 1, mean, 'normal')",
        "median_abs_deviation(g, center=mean, scale=2, nan_policy='omit')",
        "entropy(p, u, 2)",
        "entropy(u, p[0], axis=1)",
    ]:
        programs.append(f"stats.{rest}")
    assert_agree(ndc, programs, arrays)


def test_hypothesis_tests(ndc, arrays):
    calls = [
        f"{name}({x}"
        for name in ["pearsonr", "linregress", "ttest_rel", "ttest_ind"]
        for x in ["a, p", "h, h[::-1] + 9", "i, u", "g, p", "a, p, axis=None", "a, p[0], axis=1"]
    ]
    calls += [f"ttest_ind(a, b, {x}" for x in ["equal_var=False", "trim=0.2", "keepdims=True"]]
    calls += [
        f"{name}(g, p, nan_policy='omit'" for name in ["linregress", "ttest_rel", "ttest_ind"]
    ]
    calls += ["ttest_ind(a, b[:1]", "ttest_1samp(a, 1", "ttest_1samp(h, 1", "ttest_1samp(a, p[0]"]
    calls += ["pearsonr(a[:2], p[:2]", "pearsonr(a * 1e200, p", "pearsonr(0 * a + 0.1, p"]
    calls += [f"spearmanr({x}" for x in ["i[:, 0], u[:, 0]", "i", "a, u", "i, axis=1", "g"]]
    calls += ["spearmanr(a, p, None", "spearmanr(g[:, 1], p[:, 0], nan_policy='omit'"]
    programs = [f"stats.{call}, alternative='{side}')" for call in calls for side in ALTERNATIVES]
    programs += ["stats.linregress(a, p).intercept_stderr", "stats.spearmanr(a).correlation"]
    programs += ["stats.ttest_ind(a, b, equal_var=False).df", "len(stats.linregress(a, p))"]
    programs += ["array(stats.ttest_rel(a, p))"]
    assert_agree(ndc, programs, arrays)


def test_binned_statistic(ndc, arrays):
    kinds = ["'count'", "'sum'", "'mean'", "'std'", "'min'", "'max'", "'median'", "ptp", "median"]
    inputs = [
        "a.ravel(), p.ravel(), {}, 20",
        "i.ravel(), g.ravel(), {}, [-2, 0, 3, 7]",
        "h[:, 0], u.T, {}, 3, (-40, 60)",
        "ones(12), [a[:, 0], p[:, 0]], {}, 1",
    ]
    programs = [f"stats.binned_statistic({x.format(kind)})" for x, kind in product(inputs, kinds)]
    assert_agree(ndc, programs, arrays)


def test_clipping(ndc, arrays):
    arrays["c"][0, 0, :2] = np.nan, np.inf
    options = ["", ", 1.5", ", 2, maxiters=None", ", 1, maxiters=1", ", sigma_upper=0.8"]
    options += [", 2, cenfunc='mean'", ", 2, stdfunc='mad_std'", ", 1.5, masked=False"]
    options += [", 1.5, cenfunc=nanmean, stdfunc=nanstd", ", 2, return_bounds=True"]
    programs = [
        f"sigma_clip(c{rest}, axis={axis})" for rest in options for axis in [None, 0, -1, (2, 0)]
    ]
    outlier = "array([[1.0, 1], [2, 2], [3, 3], [2, 2], [50, 3]])"
    programs += [f"sigma_clip({outlier}, 2, cenfunc=median, axis=0)"]
    programs += ["sigma_clip(h, 1.5, axis=0)", "sigma_clip(u, 1.5, axis=0, masked=False)"]
    programs += ["sigma_clip(full(7, 0.5))", "sigma_clip(a[:0])", "sigma_clip(g * nan, axis=0)"]
    for rest in ["c[1:]", "c[1:], 2, 1.5", "h, 2, 2", "i, 1.5, 1.5", "g", "g, nan_policy='omit'"]:
        programs.append(f"stats.sigmaclip({rest})")
    assert_agree(ndc, programs, arrays)


def test_distances(ndc, arrays, rng):
    arrays |= {"v": rng.random((7, 131)), "w": np.array([1, 0, 2.5, 3, 0.5])}
    weighted = """euclidean sqeuclidean cityblock chebyshev minkowski cosine correlation hamming
    jaccard canberra braycurtis""".split()
    metrics = [f"'{name}'" for name in [*weighted, "seuclidean", "jensenshannon"]]
    programs = [f"cdist({x}, {m})" for x in ["a, h", "u, i", "v, v[:3] ** 2"] for m in metrics]
    programs += [
        "cdist(g, p)",
        "cdist(v, v, 'cosine', w=v[0])",
        "pdist(v)",
        "cdist(v, v)[::-2, 1::3]",
    ]
    metrics += [f"'{name}', w=w" for name in weighted] + ["'mahalanobis'", "'minkowski', p=3"]
    metrics += ["'minkowski', p=inf", "'seuclidean', V=w + 1", "'mahalanobis', VI=b.T @ b"]
    programs += [f"{call}, {m})" for call in ["cdist(p, u", "pdist(p"] for m in metrics]
    programs += ["cdist(a[:0], b)", "pdist(a[:1])", "cdist(a, b).argmin(1)"]
    assert_agree(ndc, [f"spatial.distance.{program}" for program in programs], arrays)


@pytest.mark.parametrize("ndc", [{}], indirect=True)
def test_nearest_neighbours_store_no_matrix(ndc):
    for metric, width in product(["euclidean", "cosine", "cityblock", "braycurtis"], [3, 20, 200]):
        program = f"x = random.rand(9000, {width}); spatial.distance.cdist(x, x, '{metric}').min(1)"
        stored = re.findall(r"# ([\d.]+) (\w+) in ", ndc.run(program, "--explain").stdout.decode())
        assert stored
        for size, unit in stored:
            assert unit in ("B", "KiB") or (unit == "MiB" and float(size) < 20)


def test_errors(ndc, arrays):
    programs = ["skew(g, nan_policy='raise')", "trim_mean(a, 0.7)", "entropy(p, base=-1)"]
    programs += ["iqr(a, rng=(5, 105))", "pearsonr(a, b)", "pearsonr(a[:1], p[:1])"]
    programs += ["spearmanr(a[0])", "ttest_ind(a, b, trim=0.5)", "ttest_1samp(a, p)"]
    programs += ["binned_statistic(g.ravel(), p.ravel())", "ttest_rel(a, b)"]
    programs = [f"stats.{program}" for program in programs]
    for rest in ["a, b.T", "a[0], b", "a, b, p=3", "a, b, w=-p[0]", "a[:2], b[:2], 'mahalanobis'"]:
        programs.append(f"spatial.distance.cdist({rest})")
    assert_raise_alike(ndc, programs, arrays)


def test_dimensions_by_name(ndc, arrays):
    a, b, p = arrays["a"], arrays["b"], arrays["p"]
    variables = {"a": (("t", "s"), a), "p": (("s", "t"), p.T), "b": (("s", "u"), b.T)}
    dataset = xr.Dataset(variables, {"t": np.arange(12.0) ** 2, "s": list("vwxyz")})
    dataset.to_netcdf("in.nc")
    wanted = {
        "special.softmax(x.a, 's')": special.softmax(a, 1),
        "special.jv(x.a, x.p)": special.jv(a, p),
        "stats.zscore(x.a, 't')": stats.zscore(a),
        "stats.rankdata(x.a, axis='s')": stats.rankdata(a, axis=1),
        "sigma_clip(x.a, 1.5, axis='t')": sigma_clip(a, 1.5, axis=0),
        "special.logsumexp(x.a, 't', x.p)": special.logsumexp(a, 0, p),
        "stats.mode(x.a, 't').count": stats.mode(a).count,
        "stats.pearsonr(x.a, x.p, axis='t').pvalue": stats.pearsonr(a, p).pvalue,
        "stats.ttest_ind(x.a, x.b.rename(u='t'), axis='t').df": stats.ttest_ind(a, b).df,
        "stats.linregress(x.t, x.a, axis='t')[0]": stats.linregress(dataset.t.values[:, None], a)[
            0
        ],
    }
    members = ", ".join(f"r{number}={program}" for number, program in enumerate(wanted))
    ndc.run(f"dict({members})", "in.nc", "-o", "out.nc")
    with xr.open_dataset("out.nc") as results:
        for number, want in enumerate(wanted.values()):
            like = dataset.a if want.ndim == 2 else dataset.a.isel(t=0, drop=True)
            xr.testing.assert_allclose(results[f"r{number}"], like.copy(data=want))


@pytest.mark.parametrize("ndc", [{}], indirect=True)
def test_arrays_larger_than_the_budget(ndc, rng):
    arrays = {"s": rng.standard_t(3, (12, 300, 400)).astype("f4"), "v": rng.random((1500, 70))}
    programs = ["sigma_clip(s, 2, axis=0)", "sigma_clip(s[:2].astype(float64))"]
    programs += ["special.softmax(s, 0)", "stats.median_abs_deviation(s)", "stats.rankdata(s[:3])"]
    programs += [
        f"spatial.distance.cdist(v, v[:{n}] ** 2, '{m}').min(1)"
        for n, m in [(1500, "euclidean"), (99, "cityblock")]
    ]
    assert_agree(ndc, programs, arrays, "--memory", "4M")
    for program in [programs[0], "stats.skew(s)", "stats.pearsonr(s[0], s[1], axis=None)[1]"]:
        small = ndc.array(program, "s=s.npy", "--memory", "4M", "-j", "1")
        np.testing.assert_array_equal(small, ndc.array(program, "s=s.npy"))
