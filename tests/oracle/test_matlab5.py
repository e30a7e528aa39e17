"""MATLAB 5 files that SciPy writes, and what it makes of ndc's."""

import os

import numpy as np
import pytest
import scipy.sparse
from conftest import DTYPES, assert_same, sample
from scipy.io import loadmat, savemat

pytestmark = pytest.mark.filterwarnings("ignore")
COMPRESSED = pytest.mark.parametrize("compressed", [False, True])


@COMPRESSED
def test_numbers_both_ways(ndc, rng, compressed):
    arrays = {f"a{n}": sample(rng, t, (3, 4, 5)) for n, t in enumerate(DTYPES) if t != "f2"}
    arrays |= {"none": np.zeros((0, 3)), "one": np.array([[2]], "i1")}
    savemat("a.mat", arrays, do_compression=compressed)
    ndc.run("x", "a.mat", "-o", "b.mat", *["--compress", "gzip"] * compressed)
    for name, want in arrays.items():
        assert_same(ndc.array("x", f"a.mat:{name}"), want)
        assert_same(loadmat("b.mat", mat_dtype=want.dtype == bool)[name], want)
    ndc.run("diff", "a.mat", "b.mat")


@COMPRESSED
def test_text_structs_cells_and_sparse(ndc, rng, compressed):
    matrix = scipy.sparse.random_array((6, 9), density=0.3, rng=rng, format="csc")
    content = {"word": "naïve", "rows": np.array(["ab", "cd"]), "m": matrix, "z": matrix * 1j}
    content |= {"s": {"gain": 2.5, "inner": {"name": "x"}}, "flags": matrix > 0.5}
    content |= {"names": np.array(["one", "three"], object)}
    savemat("a.mat", content, do_compression=compressed)
    assert ndc.json("[x.word, x.s.inner.name]", "a.mat") == ["naïve", "x"]
    assert ndc.array("x.names", "a.mat").ravel().tolist() == ["one", "three"]
    ndc.run("x", "a.mat", "-o", "b.mat")
    got = loadmat("b.mat", simplify_cells=True)
    for name in ["m", "z", "flags"]:
        want = content[name].toarray()
        assert_same(ndc.array(f"x.{name}.toarray()", "a.mat"), want)
        np.testing.assert_array_equal(got[name].toarray(), want)
    assert (got["word"], got["s"]) == ("naïve", content["s"])
    assert list(got["rows"]) == ["ab", "cd"] and list(got["names"]) == ["one", "three"]


def test_cells_and_arrays_of_structs_are_copied(ndc):
    cells = np.empty((6, 2), object)
    cells.flat = [np.eye(2), "text", {"f": 1.0}, *range(9)]
    structs = np.array([[(1.0, "a"), (np.eye(2), "b")]], [("f", object), ("g", object)])
    content = {"c": cells, "s": structs, "none": np.empty((0, 0), object), "rows": ["ab", "c"]}
    savemat("a.mat", content)
    for _ in range(2):
        ndc.run("x", "a.mat", "-o", "b.mat")
    for name in content:
        assert repr(loadmat("b.mat")[name]) == repr(loadmat("a.mat")[name])


def test_saving_one_variable_leaves_the_others(ndc):
    cell = np.empty(2, object)
    cell[:] = [np.eye(2), "text"]
    savemat("a.mat", {"a": np.eye(2), "cell": cell, "s": {"f": 1.0, "g": 2.0}})
    ndc.run("x.a * 3", "a.mat", "-o", "a.mat:a")
    ndc.run("arange(3)", "-o", "a.mat:s/g")
    ndc.run("sparse(eye(3))", "-o", "a.mat:e")
    got = loadmat("a.mat", simplify_cells=True)
    assert_same(got["a"], 3 * np.eye(2))
    assert_same(got["e"].toarray(), np.eye(3))
    assert got["cell"][1] == "text" and got["s"]["f"] == 1 and list(got["s"]["g"]) == [0, 1, 2]
    assert "1st" in ndc.error("1", "-o", "a.mat:1st")


@COMPRESSED
def test_a_truncated_file_is_an_error(ndc, rng, compressed):
    savemat("a.mat", {"a": rng.random((50, 50))}, do_compression=compressed)
    os.truncate("a.mat", 9000)
    assert "truncated" in ndc.error("sum(x.a)", "a.mat")


@pytest.mark.parametrize("text", ["aé€", "a😀é"])
def test_scipy_reads_any_character(ndc, text):
    ndc.run(f"dict(s='{text}', n=[1, 2])", "-o", "a.mat")
    assert loadmat("a.mat")["s"].tolist() == [text]
    assert ndc.json("x.s", "a.mat") == text


@pytest.mark.parametrize("rows", [["aé", "€b"], ["a😀", "éb"]])
def test_a_copy_of_a_char_matrix_keeps_any_character(ndc, rows):
    savemat("a.mat", {"s": np.array(rows), "n": [1, 2]})
    assert ndc.json("x.s", "a.mat") == rows
    ndc.run("x", "a.mat", "-o", "b.mat")
    assert loadmat("b.mat")["s"].tolist() == rows
