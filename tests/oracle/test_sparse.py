"""Sparse arrays, beside SciPy, AnnData and NumPy's dense answers."""

import anndata
import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from conftest import assert_same

DTYPES = ["?", "i1", "u2", "i4", "i8", "f4", "f8", "c16"]


def dense(rng, shape, dtype="f8", density=0.3):
    low = 0 if np.dtype(dtype).kind in "bu" else -4
    values = rng.integers(low, 5, shape) * (rng.random(shape) < density)
    return (values * (1 + 2j) if np.dtype(dtype).kind == "c" else values).astype(dtype)


def assert_close(got, want):
    want = np.asarray(want)
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    np.testing.assert_allclose(got, want, rtol=1e-4 if want.itemsize <= 4 else 1e-9, atol=1e-6)


class Inputs:
    """Arrays for a program, saved in one .npz file."""

    def __init__(self):
        self.arrays = {}

    def add(self, array):
        self.arrays[f"v{len(self.arrays)}"] = array
        return f"x.v{len(self.arrays) - 1}"

    def run(self, ndc, programs):
        np.savez("in.npz", **self.arrays)
        lines = [f"save('out.npz:r{n}', asarray({text}))" for n, text in enumerate(programs)]
        ndc.run("\n".join(lines), "in.npz", "-q")
        with np.load("out.npz") as results:
            return [results[f"r{n}"] for n in range(len(programs))]


def scipy_step(rng, text, x, inputs):
    """One more operation on a matrix, as ndc's text and as SciPy's result."""
    rows, columns = x.shape
    other = dense(rng, x.shape)
    match rng.integers(12):
        case 0:
            return f"sin({text})", x.sin()
        case 1:
            return f"({text} - sparse({inputs.add(other)}))", x - sp.csr_array(other)
        case 2:
            return f"({text} * sparse({inputs.add(other)}))", x.multiply(sp.csr_array(other))
        case 3:
            return f"maximum({text}, sparse({inputs.add(other)}))", x.maximum(sp.csr_array(other))
        case 4:
            scale = rng.normal(size=[(rows, 1), (1, columns), x.shape][rng.integers(3)])
            return f"({text} * {inputs.add(scale)})", x.multiply(scale)
        case 5:
            return f"({text}).T", x.T
        case 6:
            first, step = rng.integers(rows), rng.choice([1, 2, -1])
            return f"{text}[{first}::{step}, ::-1]", x[first::step, ::-1]
        case 7:
            picks = rng.integers(-columns, columns, 4).tolist()
            return f"{text}[:, {picks}]", x[:, picks]
        case 8:
            right = dense(rng, (columns, rng.integers(1, 7)))
            return f"({text} @ sparse({inputs.add(right)}))", x @ sp.csr_array(right)
        case 9:
            return f"vstack([{text}, sparse({inputs.add(other)})])", sp.vstack([x, other])
        case 10:
            return f"{text}.reshape({columns}, -1)", x.reshape((columns, rows))
    return f"({text} ** 2 / 4)", x.power(2) / 4


def scipy_ending(rng, text, x, inputs):
    axis = [None, 0, 1][rng.integers(3)]
    match rng.integers(5):
        case 0:
            right = rng.normal(size=[x.shape[1], (x.shape[1], 3)][rng.integers(2)])
            return f"{text} @ {inputs.add(right)}", x @ right
        case 1:
            left = rng.normal(size=[x.shape[0], (2, x.shape[0])][rng.integers(2)])
            return f"{inputs.add(left)} @ {text}", left @ x
        case 2 | 3:
            how = rng.choice(["sum", "mean", "max", "min"])
            return f"{how}({text}, axis={axis})", getattr(x, how)(axis=axis)
    return text, x


@pytest.mark.parametrize("seed", range(8))
def test_random_programs_beside_scipy(ndc, seed):
    rng = np.random.default_rng(seed)
    inputs, programs = Inputs(), {}
    for _ in range(30):
        start = dense(rng, rng.integers(1, 9, 2))
        text, x = f"sparse({inputs.add(start)})", sp.csr_array(start)
        for _ in range(rng.integers(1, 5)):
            text, x = scipy_step(rng, text, x, inputs)
            x = sp.csr_array(x)
        text, x = scipy_ending(rng, text, x, inputs)
        programs[text] = x.toarray() if sp.issparse(x) else x
    for (text, want), got in zip(programs.items(), inputs.run(ndc, programs), strict=True):
        print(text)
        assert_close(got, want)


def any_shape_case(rng, inputs):
    """An expression that is also NumPy's, once `sparse` does nothing."""
    dtype = rng.choice(DTYPES)
    shape = tuple(int(n) for n in rng.integers(1, 5, rng.integers(1, 5)))
    first = dense(rng, shape, dtype, rng.choice([0, 0.3, 0.9]))
    if first.dtype.kind == "f" and rng.random() < 0.3:
        first.flat[rng.integers(first.size)] = np.nan
    a = f"sparse({inputs.add(first)})"
    if rng.random() < 0.5:
        order = rng.permutation(len(shape)).tolist()
        a, shape = f"{a}.transpose({order})", tuple(shape[axis] for axis in order)
    thin = tuple(n if rng.random() < 0.6 else 1 for n in shape[rng.integers(len(shape)) :])
    b = inputs.add(dense(rng, thin, rng.choice(DTYPES), 0.6))
    axis = int(rng.integers(len(shape)))
    axes = [None, axis, tuple(sorted({axis, int(rng.integers(len(shape)))}))][rng.integers(3)]
    reductions = "sum prod min max all any count_nonzero mean var std nansum nanprod nanmax nanmean"
    index = [str(rng.choice([":", "::-2", "1:", "-1", "None, :", "0:0"])) for _ in shape]
    picked = [*index[:axis], f"[0, {shape[axis] - 1}, 0]", *index[axis + 1 :]]
    depth = shape[-1]
    right = [(depth,), (depth, 3), (*shape[:-2], depth, 2)][rng.integers(3)]
    factor = inputs.add(dense(rng, right, rng.choice(DTYPES), 0.6))
    finite = f"np.nan_to_num({a})"
    return rng.choice(
        [
            f"np.{rng.choice(reductions.split())}({a}, axis={axes}, keepdims={rng.random() < 0.5})",
            f"np.{rng.choice(reductions.split())}({a}, axis={axes})",
            f"np.{rng.choice(['argmin', 'argmax'])}({a}, axis={[None, axis][rng.integers(2)]})",
            f"np.{rng.choice(['maximum', 'logical_xor', 'add', 'multiply'])}.reduce({a}, {axes})",
            f"np.linalg.norm({a}, {rng.choice(['None', '1', 'np.inf'])}, {axis})",
            f"{a} {rng.choice(['+', '*', '!=', '>'])} sparse({b})",
            f"{b} * {a}",
            f"np.where({a} != 0, {b}, sparse({b}))",
            f"{finite}.real.astype('{rng.choice(['?', 'i2', 'f4', 'c8'])}')",
            f"{a}[{', '.join(index)}]",
            f"{a}[{', '.join(picked)}]",
            f"{a}[{a} != 0]",
            f"np.flip(np.moveaxis({a}, {axis}, 0), -1)",
            f"np.squeeze(np.expand_dims({a}, {axis}))",
            f"np.{rng.choice(['stack', 'concatenate'])}([{a}, {a} * 2], axis={axis})",
            f"np.repeat({a}, 2, axis={axis})",
            f"{a}.reshape(-1, {depth}, order='{rng.choice(['C', 'F'])}')",
            f"{finite} @ {factor}",
            f"{finite} @ sparse({factor})",
            f"np.asarray({finite}) @ sparse({factor})",
            f"np.argwhere({a})",
        ]
    )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(8))
def test_any_shape_and_dtype_beside_numpy(ndc, seed):
    rng = np.random.default_rng(seed)
    inputs = Inputs()
    programs = [str(any_shape_case(rng, inputs)) for _ in range(150)]
    names = {"np": np, "sparse": np.asarray, "x": type("Inputs", (), inputs.arrays)}
    for text, got in zip(programs, inputs.run(ndc, programs), strict=True):
        print(text)
        assert_close(got, eval(text, names))


def test_a_huge_shape_gives_the_answers_of_a_small_one(ndc, rng):
    small, gap = dense(rng, (6, 6)), 10**8
    entries = sp.coo_array(small)
    spread = [np.int64(gap) * along for along in entries.coords]
    sp.save_npz("m.npz", sp.coo_array((entries.data, spread), (6 * gap, 6 * gap)))
    every = f"::{gap}"
    cases = {
        f"(x @ x + x.T)[{every}, {every}]": small @ small + small.T,
        f"sum(sin(x), axis=0)[{every}]": np.sin(small).sum(0),
        f"(x @ arange({6 * gap}))[{every}]": small @ (gap * np.arange(6)),
        f"(x * ones(x.shape, bool)).max(1)[{every}]": np.maximum(small.max(1), 0),
        "x.sum()": small.sum(),
    }
    for text, want in cases.items():
        assert_close(ndc.array(f"asarray({text})", "m.npz", "--memory", "16M"), want)
    ndc.run("x", "m.npz", "-o", "copy.npz")
    assert np.array_equal(sp.load_npz("copy.npz").coords, spread)
    ndc.run("diff", "m.npz", "copy.npz")


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("scheme", ["csr", "csc", "coo", "bsr", "dia"])
def test_scipys_files_read(ndc, rng, scheme, compressed):
    for dtype, shape in zip(DTYPES, [(6, 4), (4, 6), (2, 2), (8, 2)] * 2, strict=True):
        want = dense(rng, shape, dtype)
        matrix = sp.bsr_array(want, blocksize=(2, 2)) if scheme == "bsr" else sp.csr_matrix(want)
        sp.save_npz("m.npz", matrix.asformat(scheme), compressed)
        assert_same(ndc.array("asarray(x)", "m.npz"), want)


@pytest.mark.parametrize("make", [sp.csr_array, sp.csc_array])
def test_unsorted_and_repeated_indices(ndc, make):
    matrix = make(([1.0, 2, 3, 4, 5], [2, 0, 2, 1, 1], [0, 3, 3, 5]), (3, 3))
    sp.save_npz("m.npz", matrix)
    assert_same(ndc.array("asarray(x)", "m.npz"), matrix.toarray())
    assert ndc.json("x.nnz", "m.npz") == 3


@pytest.mark.parametrize("shape", [(5,), (4, 3), (0, 3), (2, 3, 4)])
@pytest.mark.parametrize("flags", [[], ["--compress", "gzip"]])
def test_scipy_reads_what_ndc_writes(ndc, rng, shape, flags):
    for dtype in DTYPES:
        want = dense(rng, shape, dtype)
        np.save("d.npy", want)
        ndc.run("sparse(x.T).T", "d.npy", "-o", "m.npz", *flags)
        assert_same(sp.load_npz("m.npz").toarray(), want)
        assert_same(ndc.array("asarray(x)", "m.npz"), want)


@pytest.mark.parametrize("scheme", ["csr", "csc", "coo", "bsr", "dia"])
def test_damaged_files_are_refused_or_read_as_scipy_does(ndc, rng, scheme):
    sp.save_npz("good.npz", sp.csr_array(dense(rng, (6, 4), density=0.6)).asformat(scheme))
    refused = 0
    for _ in range(25):
        parts = dict(np.load("good.npz"))
        name = rng.choice([key for key in parts if key not in ["format", "_is_array"]])
        if name == "data" or rng.random() < 0.2:
            parts[name] = parts[name][:-1]
        else:
            parts[name].flat[rng.integers(parts[name].size)] = rng.choice([-1, 7, 2**31 - 1, 0])
        np.savez("bad.npz", **parts)
        done = ndc.run("x.sum()", "bad.npz", status=(0, 2))
        refused += done.returncode == 2
        if done.returncode == 2:
            assert "bad.npz" in done.stderr.decode()
        elif scheme != "dia":  # SciPy refuses an offset that comes twice.
            assert float(done.stdout) == sp.load_npz("bad.npz").sum()
    assert refused > 2


def test_anndata_both_ways(ndc, rng):
    counts = dense(rng, (7, 5), "f4")
    layers = {"by_gene": sp.csc_matrix(counts)}
    anndata.AnnData(sp.csr_matrix(counts), layers=layers).write_h5ad("a.h5ad", compression="gzip")
    assert ndc.json("equals(x.X, x.layers.by_gene)", "a.h5ad")
    ndc.run("--strict", "log1p(abs(x))", "a.h5ad:/X", "-o", "a.h5ad:/layers/logged")
    ndc.run("--strict", "x * 2", "a.h5ad:/X", "-o", "a.h5ad:/X", "--compress", "gzip")
    ndc.run("--strict", "x", "a.h5ad", "-o", "copy.h5ad")
    for name in ["a.h5ad", "copy.h5ad"]:
        got = anndata.read_h5ad(name)
        assert_same(got.X.toarray(), counts * 2)
        assert_same(got.layers["by_gene"].toarray(), counts)
        assert_close(got.layers["logged"].toarray(), np.log1p(abs(counts)))
    with h5py.File("a.h5ad", "r+") as file:
        file["X/indices"][0] = 5
    assert "out of bounds" in ndc.error("sum(x)", "a.h5ad:/X")


@pytest.mark.parametrize("dtype", ["i8", "u8", "f8", "c16"])
@pytest.mark.parametrize("as_stored", [sp.coo_array, np.asarray])
def test_matrix_market_both_ways(ndc, rng, dtype, as_stored):
    square = dense(rng, (5, 5), dtype) if dtype != "u8" else abs(dense(rng, (5, 5))).astype(dtype)
    cases = {"general": square[:3], "symmetric": square + square.T}
    if dtype != "u8":
        cases["skew-symmetric"] = square - square.T
    if dtype == "c16":
        cases["hermitian"] = (square + square.conj().T) / 3
    for symmetry, want in cases.items():
        scipy.io.mmwrite("in.mtx", as_stored(want), comment="a\nb", symmetry=symmetry)
        assert_same(ndc.array("asarray(x)", "in.mtx"), want)
        ndc.run("x", "in.mtx", "-o", "out.mtx")
        got = scipy.io.mmread("out.mtx", spmatrix=False)
        assert_same(got.toarray() if as_stored is sp.coo_array else got, want)
