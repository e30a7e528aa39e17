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
    "nearest": Job(
        "sqrt(sum((p[:, None] - q)**2, axis=-1)).min(axis=1)", "p=p.npy q=q.npy", {}, 10
    ),
    "transpose": Job("x.T + 1", "table.npy", {"NumPy": "ascontiguousarray(x.T) + 1"}, 2),
    "hdf5-read": Job(
        "mean(x, axis=0)",
        "frames.h5",
        {"h5py": "x[:].mean(0)", "dask": "da.from_array(x, chunks=(16, -1, -1)).mean(0).compute()"},
        3.3,
    ),
    "hdf5-write": Job("x - x.min()", "frames.npy", {"h5py": "x - x.min()"}, 3.3, "out.h5"),
    "matmul": Job("x @ x.T[::-1]", "square.npy", target=0.7),
    "sort": Job("sort(x)", "a.npy", target=1.2),
    "median": Job("median(x, axis=0)", "frames.npy", target=6),
    "csv": Job("mean(x, axis=0)", "rows.csv", target=3),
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
    "gram": Job("x.T @ x", "square.npy"),
    "hdf5-small-chunks": from_hdf5("2 * x", "small-chunks.h5"),
    "hdf5-across-chunks": from_hdf5("median(x, axis=0)", "by-rows.h5"),
    "hdf5-series": Job("x[:, 100:110, 7]", "frames.h5", {"h5py": "x[:, 100:110, 7]"}),
    "hdf5-crossed": from_hdf5("a + b", "a=by-rows.h5 b=by-columns.h5"),
}

# NumPy has LAPACK for these, and a faster Fourier transform. They have no target.
OTHERS = {
    "solve": Job("linalg.solve(x, x[0])", "system.npy", target=0),
    "eigvalsh": Job("linalg.eigvalsh(x)", "system.npy", target=0),
    "svdvals": Job("linalg.svdvals(x)", "system.npy", target=0),
    "fft": Job("fft.fft(x)", "short.npy", target=0),
}
