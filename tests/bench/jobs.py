"""The jobs that speed.py times."""

from dataclasses import dataclass, field


@dataclass
class Job:
    program: str
    # As on ndc's command line: `NAME=FILE`, or `FILE` for x.
    inputs: str = ""
    # Python for each peer. The first gives the reference. By default NumPy runs the same program.
    peers: dict[str, str] = field(default_factory=dict)
    # The least ratio of the fastest peer's time to ndc's.
    target: float = 1
    output: str = "out.npy"
    options: str = ""
    tolerance: float | None = None


def also_numexpr(program: str, target: float) -> Job:
    peers = {"NumPy": program, "numexpr": f"ne.evaluate('{program}', globals())"}
    return Job(program, "a=a.npy b=b.npy c=c.npy", peers, target)


def from_hdf5(program: str, inputs: str) -> Job:
    names = [each.partition("=")[0] if "=" in each else "x" for each in inputs.split()]
    return Job(program, inputs, {"h5py": "".join(f"{n} = {n}[:]; " for n in names) + program})


ZSCORE = "(x - mean(x, axis=0)) / std(x, axis=0)"

HEADLINE = {
    "start": Job("arange(10).sum()", target=35),
    "sum": Job("sum(x)", "a.npy"),
    "arithmetic": also_numexpr("2*a + 3*b*c", 1.5),
    "trig": also_numexpr("sin(a)**2 + cos(b)*exp(-abs(c))", 4.5),
    "masked-sum": also_numexpr("sum(where(a > 0.5, b*c, 0))", 2.3),
    "zscore": Job(
        ZSCORE,
        "table.npy",
        {
            "NumPy": ZSCORE,
            "numexpr": "m, s = x.mean(0), x.std(0); ne.evaluate('(x - m) / s', globals())",
        },
        1.7,
    ),
    "transpose": Job("x.T + 1", "table.npy", {"NumPy": "ascontiguousarray(x.T) + 1"}, 2),
    "hdf5-read": Job(
        "mean(x, axis=0)",
        "frames.h5",
        {"h5py": "x[:].mean(0)", "dask": "da.from_array(x, chunks=(16, -1, -1)).mean(0).compute()"},
        3.3,
    ),
    "hdf5-write": Job(
        "x - x.min()", "frames.npy", {"h5py": "x - x.min()"}, 3.3, "out.h5", "--compress gzip"
    ),
    "sort": Job("sort(x)", "a.npy", target=1.2),
    "median": Job("median(x, axis=0)", "frames.npy", target=6),
    "csv": Job(
        "mean(x, axis=0)",
        "rows.csv",
        {
            "NumPy": "x.mean(0)",
            "pyarrow": "t = arrow.csv.read_csv('rows.csv', arrow.csv.ReadOptions("
            "autogenerate_column_names=True)); [arrow.compute.mean(c).as_py() for c in t.columns]",
        },
        1.2,
    ),
}

RING = "u = (roll(u, 1) + roll(u, -1) + u) / 3"
HEAT = "u[1:-1, 1:-1] = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])"
ORBIT = "n = n + (u*u + v*v < 4); u, v = clip(u*u - v*v + x, -9, 9), clip(2*u*v + 0.5, -9, 9)"
TURN = "v = m @ v / linalg.norm(v) + 0.1"
SCALAR_LOOP = """def f():
  s = 0.0
  for i in range(3000000):
    if i % 3 == 0: s += i * 0.5
    else: s -= 1
  return s
; f()"""

LOOPS = {
    "nearest": Job(
        "sqrt(sum((p[:, None] - q)**2, axis=-1)).min(axis=1)",
        "p=p.npy q=q.npy",
        {"Numba": "by_hand.nearest(p, q)"},
    ),
    "density": Job(
        "sum(1 / (1 + (x[:2000000, None] - linspace(-3, 3, 200))**2), axis=1)",
        "a.npy",
        {"Numba": "by_hand.density(x[:2000000], linspace(-3, 3, 200))"},
        0.85,
    ),
    "heat": Job(
        f"u = x; for i in range(300) {{ {HEAT} }}; u",
        "plate.npy",
        {"Numba": "by_hand.heat(x, 300)"},
        0.9,
    ),
    "ring": Job(
        f"u = x; for i in range(32) {{ {RING} }}; u",
        "a.npy",
        {"NumPy": f"u = x; for i in range(32): {RING}; u"},
    ),
    "orbit": Job(
        f"u = v = n = 0 * x; for i in range(50) {{ {ORBIT} }}; mean(n)",
        "plate.npy",
        {"Numba": "float32(by_hand.orbit(x.ravel(), 50))"},
        0.5,
    ),
    "scalar-loop": Job(
        "s = 0.0; for i in range(3000000) { if i % 3 == 0 { s += i * 0.5 } else { s -= 1 } }; s",
        peers={"CPython": SCALAR_LOOP},
    ),
    "tiny-arrays": Job(
        f"v = ones(3); m = eye(3) / 2; for i in range(100000) {{ {TURN} }}; v",
        peers={"NumPy": f"v = ones(3); m = eye(3) / 2; for i in range(100000): {TURN}; v"},
    ),
}


def by_lapack(program: str) -> Job:
    return Job(program, "matrix.npy", target=0.9, tolerance=1e-6)


ALGEBRA = {
    "matmul": Job("x @ x.T[::-1]", "square.npy"),
    "matmul-64": Job("x @ x.T[::-1]", "matrix.npy"),
    "gram": Job("x.T @ x", "table.npy", tolerance=0.05),
    "solve": by_lapack("linalg.solve(x, x[::-1, :10])"),
    "inverse": by_lapack("linalg.inv(x)"),
    "eigh": by_lapack("abs(linalg.eigh(x + x.T)[1][:, -1])"),
    "svd": by_lapack("abs(linalg.svd(x[:, :1000], full_matrices=False)[0][:, 0])"),
    "lstsq": by_lapack("linalg.lstsq(x[:, :700], x[:, -1])[0]"),
    "fft2": Job(
        "abs(fft.fft2(x))", "matrix.npy", {"SciPy": "abs(scipy.fft.fft2(x, workers=-1))"}, 0.8
    ),
    "fft-long": Job(
        "abs(fft.rfft(x[:2**24]))", "a.npy", {"SciPy": "abs(scipy.fft.rfft(x[:2**24], workers=-1))"}
    ),
}

MEMBERS = 'for i in range(10000) { save(f"out.h5:m{i}", full(5, i)) }; arange(5)'
AWKWARD = {
    "window-max": Job("sliding_window_view(x[:10**6], 100).max(axis=1)", "a.npy", target=2),
    "window-mean": Job("sliding_window_view(x[:10**7], 20).mean(axis=1)", "a.npy", target=2),
    "tall-lstsq": Job("linalg.lstsq(x[:6000000].reshape(-1, 3), x[-2000000:])[0]", "a.npy"),
    "sorted-argsort": Job("argsort(cumsum(abs(x[:10**7])), kind='stable')", "a.npy"),
    "strided-assign": Job("a = x.copy(); a[:, ::2] = 0; a", "table.npy"),
    "isin": Job("k = (x[:10**7] * 10**6).astype(int64); isin(k, k[:10**6])", "a.npy"),
    "shuffled": Job(
        "p = random.permutation(2000000, seed=1); sum(p[argsort(p)])",
        peers={"NumPy": "p = random.default_rng(1).permutation(2000000); p[p.argsort()].sum()"},
    ),
    "pixel-series": from_hdf5("[x[:, i, i].mean() for i in range(40)]", "frames.h5"),
    "many-members": Job(
        MEMBERS,
        peers={
            "h5py": "f = h5py.File('members.h5', 'w'); "
            "for i in range(10000): f[f'm{i}'] = full(5, i); f.close(); arange(5)"
        },
        output="out.h5",
    ),
}


def by_scipy(program: str, inputs: str, target: float, tolerance: float | None = None) -> Job:
    return Job(program, inputs, {"SciPy": program}, target, tolerance=tolerance)


SCIENCE = {
    "gaussian": by_scipy(
        "ndimage.gaussian_filter(x[:128].astype(float32), (0, 3, 3))", "frames.npy", 5
    ),
    "median-filter": by_scipy("ndimage.median_filter(x[:64], (1, 3, 3))", "frames.npy", 30),
    "label": by_scipy("ndimage.label(x[:128] > 1045)[0]", "frames.npy", 1.5),
    "sosfilt": by_scipy(
        "signal.sosfilt(signal.butter(6, 0.1, output='sos'), x.reshape(100, -1))", "a.npy", 2, 1e-7
    ),
    "softmax": by_scipy("special.softmax(x, axis=-1)", "table.npy", 2.5),
    "volume-gaussian": by_scipy("ndimage.gaussian_filter(x, 2)", "cube.npy", 1),
    "volume-mean": by_scipy("ndimage.uniform_filter(x, 5)", "cube.npy", 1),
    "distances": by_scipy("ndimage.distance_transform_edt(x[:32] < 1055)", "frames.npy", 1),
    "rotate": by_scipy("ndimage.rotate(x[:, :, :32], 30)", "cube.npy", 1),
    "boxes": by_scipy(
        "len(ndimage.find_objects(ndimage.label(x[:128] > 1060)[0]))", "frames.npy", 1
    ),
    "masked-dilation": by_scipy(
        "ndimage.binary_dilation(x[:64] > 1065, iterations=20, mask=x[:64] > 1035)", "frames.npy", 1
    ),
}

NEIGHBOURS = {
    "uint16-arithmetic": Job("(x - 1000) * 3 + x // 7", "frames.npy"),
    "uint16-sum": Job("sum(x, axis=0)", "frames.npy"),
    "int64-arithmetic": Job("x * x + x % 7", "int64.npy"),
    "float16-arithmetic": Job("x * 2 + abs(x)", "half.npy"),
    "complex-arithmetic": Job("abs(x * x + 1j)", "complex.npy"),
    "bool-logic": Job("x[1:] & ~x[:-1]", "bool.npy"),
    "bool-count": Job("count_nonzero(x)", "bool.npy"),
    "big-endian": Job("2 * x + 1", "big-endian.npy"),
    "fortran-arithmetic": Job("2 * x + 1", "fortran.npy"),
    "fortran-mean": Job("mean(x, axis=0)", "fortran.npy"),
    "fortran-mixed": Job("x + y", "fortran.npy y=table.npy"),
    "fortran-cube": Job("2 * x", "fortran-cube.npy"),
    "strided": Job("x[::2] + x[1::2]", "a.npy"),
    "strided-box": Job("x[::3, ::-2] * 2", "table.npy"),
    "strided-column": Job("x[:, 1] * 2", "tall.npy"),
    "strided-sparse": Job("x[:, :, 7]", "frames.npy"),
    "tall-norms": Job("sqrt(sum(x * x, axis=1))", "tall.npy"),
    "tall-centred": Job("x - mean(x, axis=0)", "tall.npy"),
    "tall-product": Job("x @ x[:3]", "tall.npy"),
    "tall-gram": Job("x.T @ x", "tall.npy"),
    "wide-norms": Job("sqrt(sum(x * x, axis=0))", "wide.npy"),
    "wide-centred": Job("x - mean(x, axis=1, keepdims=True)", "wide.npy"),
    "cube-sum-0": Job("sum(x, axis=0)", "cube.npy"),
    "cube-sum-1": Job("sum(x, axis=1)", "cube.npy"),
    "cube-sum-2": Job("sum(x, axis=2)", "cube.npy"),
    "cube-argmax": Job("argmax(x, axis=1)", "cube.npy"),
    "range": Job("max(x) - min(x)", "a.npy"),
    "mask-select": Job("x[x > 0.5]", "a.npy"),
    "mask-frames": Job("x[:, x[0] > 1040]", "frames.npy"),
    "packbits": Job("packbits(x)", "bool.npy"),
    "mask-nonzero": Job("flatnonzero(x)", "bool.npy"),
    "gather": Job("x[i]", "a.npy i=picks.npy"),
    "gather-rows": Job("x[i[:50000] % 50000]", "table.npy i=picks.npy"),
    "cumsum": Job("cumsum(x)", "a.npy"),
    "cumsum-0": Job("cumsum(x, axis=0)", "cube.npy"),
    "cumsum-2": Job("cumsum(x, axis=2)", "cube.npy"),
    "running-maximum": Job("maximum.accumulate(x)", "a.npy"),
    "reduceat": Job("add.reduceat(x, arange(0, len(x), 100))", "a.npy"),
    "reduceat-rows": Job("maximum.reduceat(x, arange(0, 1000, 50), axis=1)", "table.npy"),
    "concatenate": Job("concatenate([a, b])", "a=a.npy b=b.npy"),
    "histogram": Job("histogram(x, 100)[0]", "a.npy"),
    "bincount": Job("bincount(x.ravel())", "frames.npy"),
    "unique-uint16": Job("unique(x)", "frames.npy"),
    "unique-float": Job("unique(x)", "a.npy"),
    "sort-uint16": Job("sort(x, axis=None)", "frames.npy"),
    "sort-rows": Job("sort(x, axis=1)", "table.npy"),
    "sort-columns": Job("sort(x, axis=0)", "table.npy"),
    "argsort": Job("argsort(x)", "short.npy"),
    "argsort-rows": Job("argsort(x, axis=2)", "cube.npy"),
    "median-whole": Job("median(x)", "a.npy"),
    "quantile-rows": Job("quantile(x, 0.9, axis=1)", "table.npy"),
    "matrix-vector": Job("x @ x[0]", "table.npy"),
    "vector-matrix": Job("x[:, 0] @ x", "table.npy"),
    "dot": Job("a @ b", "a=a.npy b=b.npy"),
    "square-gram": Job("x.T @ x", "square.npy"),
    "fft-whole": Job("fft.fft(x)", "short.npy"),
    "hdf5-small-chunks": from_hdf5("2 * x", "small-chunks.h5"),
    "hdf5-across-chunks": from_hdf5("median(x, axis=0)", "by-rows.h5"),
    "hdf5-series": Job("x[:, 100:110, 7]", "frames.h5", {"h5py": "x[:, 100:110, 7]"}),
    "hdf5-crossed": from_hdf5("a + b", "a=by-rows.h5 b=by-columns.h5"),
}
