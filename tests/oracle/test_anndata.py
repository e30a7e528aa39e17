"""An .h5ad file or a Zarr store stays whole for anndata."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import zarr


@pytest.fixture
def cells(ndc):
    obs = {
        "type": pd.Categorical(["T", None, "B"], ["T", "B"], ordered=True),
        "batch": pd.Categorical([7, 5, 7]),
        "dose": pd.Categorical([1, None, 2]),
        "age": pd.array([3, None, 5], "Int64"),
    }
    data = anndata.AnnData(
        scipy.sparse.csr_matrix(np.arange(6, dtype="f4").reshape(3, 2)),
        pd.DataFrame(obs, index=pd.Index(list("abc"), name="cell")),
        pd.DataFrame(index=["g1", "g2"]),
        uns={"note": "hello", "nested": {"n": 3, "base": None}},
        obsm={"pca": np.ones((3, 4))},
    )
    data.raw = data
    data.write_h5ad("a.h5ad")
    return data


def test_categoricals_are_their_values(ndc, cells):
    program = "t = x.obs.type; t, t.codes, t.categories, t == 'B', x.obs.batch, x.obs.dose"
    want = [["T", "", "B"], [0, -1, 1], ["T", "B"], [0, 0, 1], [7, 5, 7], [1, "NaN", 2]]
    assert ndc.json(program, "a.h5ad") == want
    assert ndc.json("x", "a.h5ad:/obs/type/codes") == [0, -1, 1]
    assert ndc.json("list(x)", "a.h5ad:/obs/type", "--raw") == ["categories", "codes"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [[], ["--raw"]])
def test_a_copy(ndc, cells, options):
    ndc.run("x", "a.h5ad", "-o", "b.h5ad", "--strict", *options)
    copy = anndata.read_h5ad("b.h5ad")
    pd.testing.assert_frame_equal(copy.obs, anndata.read_h5ad("a.h5ad").obs)
    assert copy.uns == anndata.read_h5ad("a.h5ad").uns and (copy.raw.X != cells.X).nnz == 0


@pytest.mark.filterwarnings("error")
def test_saves_into_each_slot(ndc, cells):
    program = """
        save('a.h5ad:/obs/total', x.X.sum(1)); save('a.h5ad:/obs/flipped', x.obs.type[::-1])
        save('a.h5ad:/obs/batch', ['p', 'q', 'p']); save('a.h5ad:/var', table(n=[1, 2]))
        save('a.h5ad:/layers/log', log1p(x.X)); save('a.h5ad:/obsp/near', sparse(eye(3)))
        save('a.h5ad:/obsm/umap', named(ones((3, 2)), ('cell', 'axis')))
        save('a.h5ad:/uns/run', dict(seed=1, name='one', steps=[1, 2]))"""
    ndc.run(program, "a.h5ad", "-q")
    ndc.run("del x['age']; x", "a.h5ad:/obs", "-o", "a.h5ad:/obs", "--replace", "--strict")
    got = anndata.read_h5ad("a.h5ad")
    assert list(got.obs) == ["type", "batch", "dose", "total", "flipped"]
    assert got.obs.total.tolist() == [1, 5, 9] and got.obs.batch.tolist() == ["p", "q", "p"]
    assert got.obs.flipped.values.equals(cells.obs.type.values[::-1])
    assert got.var.n.to_dict() == {"g1": 1, "g2": 2} and got.uns["run"]["name"] == "one"
    assert (got.layers["log"].shape, got.obsm["umap"].shape) == ((3, 2), (3, 2))


@pytest.mark.parametrize(
    ("value", "member"),
    [
        ("ones((2, 2))", "X"),
        ("ones(2)", "obs/n"),
        ("ones((3, 2))", "obs/n"),
        ("ones((3, 3))", "layers/a"),
        ("ones((2, 2))", "obsm/a"),
        ("ones((3, 2))", "obsp/a"),
        ("ones((3, 3))", "raw/X"),
        ("['a', 'b']", "obs/cell"),
        ("ones(3)", "result"),
        ("ones(3)", "layers"),
        ("[0, 7, 0]", "obs/type/codes"),
        ("sparse(ones((3, 2), float16))", "X"),
    ],
)
def test_what_does_not_fit_is_refused(ndc, cells, value, member, tmp_path):
    before = (tmp_path / "a.h5ad").read_bytes()
    assert "anndata" in ndc.error(value, "-o", f"a.h5ad:/{member}")
    assert (tmp_path / "a.h5ad").read_bytes() == before


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "program",
    [
        "save('b.h5ad', ones((3, 2)))",
        "save('b.h5ad', dict(X=ones((3, 2)), obs=table(n=[1, 2, 3], k=['a', 'b', 'a'])))",
        "save('b.h5ad:/uns/n', 1); save('b.h5ad:/obs/n', [1, 2, 3]); save('b.h5ad', ones((3, 2)))",
        "save('b.h5ad', ones((5, 5))); save('b.h5ad', ones((3, 2)), replace=True)",
    ],
)
def test_a_new_file_is_whole(ndc, program):
    ndc.run(program, "--strict")
    got = anndata.read_h5ad("b.h5ad")
    assert got.X.tolist() == [[1, 1]] * 3 and got.obs_names.tolist() == ["0", "1", "2"]


def test_obs_is_a_table(ndc):
    obs = pd.DataFrame(
        {"kind": pd.Categorical(["b", "a", "b"]), "genes": [1, 5, 4]}, index=["x", "y", "z"]
    )
    anndata.AnnData(np.ones((3, 2)), obs).write_h5ad("a.h5ad")
    assert ndc.json("x.obs.groupby('kind').genes.mean()", "a.h5ad") == {
        "kind": ["a", "b"],
        "genes": [5, 2.5],
    }
    assert ndc.json("len(x.obs), x.obs[x.obs.genes > 2].kind", "a.h5ad") == [3, ["a", "b"]]


@pytest.mark.filterwarnings("error")
def test_nullable_columns_are_arrays(ndc):
    columns = {
        "n": pd.array([4, None, 8], "Int16"),
        "whole": pd.array([1, 2, 3], "UInt8"),
        "flag": pd.array([True, False, True], "boolean"),
        "maybe": pd.array([None, False, True], "boolean"),
    }
    obs = pd.DataFrame(columns, index=list("abc"))
    anndata.AnnData(np.ones((3, 2)), obs).write_h5ad("a.h5ad")
    obs = anndata.read_h5ad("a.h5ad").obs
    program = "nanmean(x.n), x.n + 1, x.n.mask, x.n.values[0], x[x.flag].whole, x.maybe"
    want = [6, [5, "NaN", 9], [0, 1, 0], 4, [1, 3], ["NaN", 0, 1]]
    assert ndc.json(program, "a.h5ad:/obs") == want
    dtypes = ndc.json("[str(x[name].dtype) for name in ['n', 'whole', 'flag']]", "a.h5ad:/obs")
    assert dtypes == ["float64", "uint8", "bool"]
    ndc.run("x", "a.h5ad", "-o", "copy.h5ad", "--strict")
    pd.testing.assert_frame_equal(anndata.read_h5ad("copy.h5ad").obs, obs)
    ndc.run("dict(obs=x.obs[:2])", "a.h5ad", "-o", "part.h5ad", "--strict")
    pd.testing.assert_frame_equal(anndata.read_h5ad("part.h5ad").obs, obs[:2])
    ndc.run("x.obs.n / 8", "a.h5ad", "-o", "a.h5ad:/obs/n", "--strict")
    np.testing.assert_array_equal(anndata.read_h5ad("a.h5ad").obs.n, [0.5, np.nan, 1])


def test_a_nullable_column_is_one_column_of_csv(ndc):
    obs = pd.DataFrame({"n": pd.array([1, None], "Int64")}, index=["x", "y"])
    anndata.AnnData(np.ones((2, 2)), obs).write_h5ad("a.h5ad")
    ndc.run("x.obs", "a.h5ad", "-o", "obs.csv")
    got = pd.read_csv("obs.csv", index_col=0)
    assert list(got) == ["n"]
    np.testing.assert_array_equal(got.n, [1, np.nan])


def assert_same_cells(got, want):
    pd.testing.assert_frame_equal(got.obs, want.obs)
    assert (got.X != want.X).nnz == 0 and got.X.dtype == want.X.dtype
    assert (got.raw.X != want.raw.X).nnz == 0 and got.uns["note"] == "hello"


@pytest.fixture(params=[2, 3])
def store(request, cells):
    with anndata.settings.override(zarr_write_format=request.param):
        cells.write_zarr("a.zarr")
    return anndata.read_zarr("a.zarr")


@pytest.mark.parametrize("options", [[], ["--zarr-format", "2"], ["--chunks", "2"]])
def test_record_arrays_are_converted_to_zarr(ndc, options):
    ranks = {
        "names": np.rec.fromarrays([["a", "é€", ""], ["long name", "b", "c"]], names="0,1"),
        "scores": np.rec.fromarrays([np.float32([1, 2, 3]), [4, 5, 6], [True, False, True]]),
    }
    anndata.AnnData(obs=pd.DataFrame(index=list("xy")), uns={"ranks": ranks}).write_h5ad("a.h5ad")
    ndc.run("x", "a.h5ad", "-o", "b.zarr", "--strict", *options)
    ndc.run("x", "b.zarr", "-o", "c.zarr", "--strict")
    for name in ["b.zarr", "c.zarr"]:
        got = anndata.read_zarr(name).uns["ranks"]
        assert got["scores"].dtype.descr == ranks["scores"].dtype.descr
        assert all(got[key].tolist() == table.tolist() for key, table in ranks.items())
        ndc.run("diff", "a.h5ad", name)


@pytest.mark.parametrize("name", ["b.h5ad", "b.zarr"])
def test_records_that_look_like_complex_numbers_leave_the_file_readable(ndc, name):
    pairs = np.array([(1, 2)], [("real", "f4"), ("imag", "f4")])
    anndata.AnnData(np.ones((2, 2)), uns={"pairs": pairs}).write_h5ad("a.h5ad")
    ndc.run("x", "a.h5ad", "-o", name)
    ndc.run("diff", "a.h5ad:/obs", f"{name}:/obs", "--attrs")
    ndc.run("table(r=[1], i=[3])", "-o", f"{name}:/uns/whole")
    floats = ["table(r=[1.0], i=[3.0])", "-o", f"{name}:/uns/t"]
    if name.endswith(".zarr"):
        ndc.run(*floats)
    else:
        assert "complex" in ndc.error(*floats)
    read = anndata.read_zarr if name.endswith(".zarr") else anndata.read_h5ad
    assert read(name).uns["pairs"].tolist() == [(1, 2)]
    assert read(name).uns["whole"].tolist() == [(1, 3)]


@pytest.mark.parametrize("name", ["b.h5ad", "b.zarr"])
def test_any_text_in_a_column_of_bytes_leaves_the_file_readable(ndc, name):
    np.save("t.npy", np.array([("é".encode(), 1)], [("word", "S4"), ("n", "i4")]))
    anndata.AnnData(np.ones((2, 2))).write_h5ad("a.h5ad")
    ndc.run("x", "a.h5ad", "-o", name)
    ndc.run("x", "t.npy", "-o", f"{name}:/uns/t")
    read = anndata.read_zarr if name.endswith(".zarr") else anndata.read_h5ad
    assert read(name).uns["t"].tolist() == [("é", 1)]


def test_a_column_of_bytes_is_extended_only_by_ascii(ndc):
    words = np.array([(b"a", 1)], [("word", "S4"), ("n", "i8")])
    anndata.AnnData(np.ones((2, 2)), uns={"t": words}).write_h5ad("a.h5ad")
    target = ["-o", "a.h5ad:/uns/t", "--append"]
    assert "ASCII" in ndc.error("table(word=['é'], n=[2])", *target)
    ndc.run("table(word=['b'], n=[3])", *target)
    assert anndata.read_h5ad("a.h5ad").uns["t"].tolist() == [("a", 1), ("b", 3)]


@pytest.mark.parametrize("name", ["a.h5ad", "a.zarr"])
def test_empty_cells_are_saved_as_missing(ndc, name):
    Path("t.csv").write_text("word,day,n\na,2020-01-02,1\n,,2\n")
    ndc.run("ones((2, 2))", "-o", "new.h5ad")
    ndc.run("x", "new.h5ad", "-o", name)
    ndc.run("x", "t.csv", "-o", f"{name}:/obs")
    cells = (anndata.read_zarr if name.endswith(".zarr") else anndata.read_h5ad)(name).obs
    assert cells.isna().values.tolist() == [[False, False, False], [True, True, False]]
    ndc.run("diff", "t.csv:word", f"{name}:/obs/word")


def test_a_zarr_store_reads_as_the_file_does(ndc, store):
    program = "x.obs, x.obs.type.codes, x.obs.age.mask, x.X @ [1, 1], x.raw.X.shape"
    assert ndc.json(program, "a.zarr") == ndc.json(program, "a.h5ad")
    assert ndc.json("x", "a.zarr/obs/type/codes") == [0, -1, 1]
    assert ndc.json("list(x)", "a.zarr:/X", "--raw") == ["data", "indices", "indptr"]


@pytest.mark.parametrize("options", [[], ["--raw"]])
def test_a_copy_of_a_zarr_store(ndc, store, options):
    ndc.run("x", "a.zarr", "-o", "b.zarr", "--strict", *options)
    assert_same_cells(anndata.read_zarr("b.zarr"), store)
    ndc.run("x", "a.zarr", "-o", "b.zarr", "--strict")
    assert_same_cells(anndata.read_zarr("b.zarr"), store)


def test_between_zarr_and_hdf5(ndc, store):
    ndc.run("x", "a.zarr", "-o", "b.h5ad", "--strict")
    assert_same_cells(anndata.read_h5ad("b.h5ad"), store)
    ndc.run("x", "a.h5ad", "-o", "b.zarr", "-q")
    assert_same_cells(anndata.read_zarr("b.zarr"), store)


def test_arrays_that_zarr_stores_as_groups_are_replaced_whole(ndc, store):
    ndc.run("save('a.zarr:/obs/type', x.obs.type[::-1]); x.X * 2", "a.zarr", "-o", "a.zarr:/X")
    got = anndata.read_zarr("a.zarr")
    assert got.obs.type.values.equals(store.obs.type.values[::-1])
    assert (got.X != store.X * 2).nnz == 0
    assert "anndata" in ndc.error("[0, 7, 0]", "-o", "a.zarr:/obs/type/codes")
    ndc.run("ones((3, 2))", "-o", "a.zarr:/X")
    assert zarr.open_array("a.zarr/X")[...].tolist() == [[1, 1]] * 3


def test_a_zarr_store_stays_whole(ndc, store):
    ndc.run("x.X.sum(1)", "a.zarr", "-o", "a.zarr:/obs/total", "--strict")
    ndc.run("log1p(x.X)", "a.zarr", "-o", "a.zarr:/layers/log", "--strict")
    assert "anndata" in ndc.error("ones(2)", "-o", "a.zarr:/obs/n")
    got = anndata.read_zarr("a.zarr")
    assert got.obs.total.tolist() == [1, 5, 9] and got.layers["log"].shape == (3, 2)


def test_a_sparse_group_takes_no_rows_or_members(ndc):
    ndc.run("sparse(eye(2))", "-o", "s.zarr:/m")
    assert "is an array" in ndc.error("[0, 7]", "-o", "s.zarr:/m/indices")
    assert "sparse, nullable" in ndc.error("[1, 2]", "-o", "s.zarr:/m", "--append")


def test_a_sparse_array_is_a_whole_zarr_store(ndc):
    for size in (2, 3):
        ndc.run(f"sparse(eye({size}))", "-o", "eye.zarr")
        got = anndata.io.read_elem(zarr.open_group("eye.zarr"))
        assert (got != scipy.sparse.eye(size)).nnz == 0


@pytest.fixture(params=["h5ad", "zarr"])
def plain(request, ndc):
    """Its name, and a function that reads it. It has no `raw`."""
    obs = {
        "type": pd.Categorical(["T", None, "B"]),
        "dose": pd.Categorical([4, None, 2]),
        "note": pd.array(["x", None, "z"], "string"),
    }
    matrix = scipy.sparse.csr_matrix(np.arange(6, dtype="f4").reshape(3, 2))
    data = anndata.AnnData(
        matrix, pd.DataFrame(obs, list("abc")), uns={"base": None}, layers={"c": matrix.tocsc()}
    )
    with anndata.settings.override(allow_write_nullable_strings=True):
        getattr(data, f"write_{request.param}")(f"p.{request.param}")
    return f"p.{request.param}", lambda: read_cells(f"p.{request.param}")


def read_cells(name):
    return anndata.read_zarr(name) if name.endswith(".zarr") else anndata.read_h5ad(name)


@pytest.mark.parametrize("options", [[], ["--raw"]])
@pytest.mark.parametrize("copy", ["q.h5ad", "q.zarr"])
def test_an_object_without_raw_is_copied(ndc, plain, copy, options):
    name, read = plain
    ndc.run("x", name, "-o", copy, "--strict", *options)
    got = read_cells(copy)
    pd.testing.assert_frame_equal(got.obs, read().obs)
    assert got.raw is None and got.uns == {"base": None} and got.layers["c"].sum() == 15


def test_an_object_without_raw_is_saved_into(ndc, plain):
    name, read = plain
    ndc.run("x.X * 2", name, "-o", name, "--strict")
    assert read().X.sum() == 30 and read().raw is None
    ndc.run("ones((3, 5))", "-o", f"{name}:/raw/X", "--strict")
    assert read().raw.shape == (3, 5)


def test_an_object_that_is_replaced_stays_whole(ndc, plain):
    name, read = plain
    ndc.run("del x.obs.type; x.obs['k'] = ones(3); x", name, "-o", name, "--replace", "--strict")
    assert list(read().obs) == ["dose", "note", "k"]
    assert "anndata" in ndc.error("x['X'] = ones((2, 2)); x", name, "-o", name, "--replace")
    for part in ("obs/dose/categories", "X/indices"):
        assert "as a whole" in ndc.error("[0, 0]", "-o", f"{name}:/{part}", "--replace")
    assert read().X.sum() == 15


def test_parts_of_columns_keep_their_types(ndc, plain):
    name, read = plain
    want = read().obs
    for column in want:
        ndc.run(f"x.obs.{column}[::-1]", name, "-o", f"{name}:/obs/{column}", "--chunks", "2")
    pd.testing.assert_frame_equal(read().obs, want[::-1].set_axis(want.index))


@pytest.mark.parametrize("dtype", ["string", "category"])
def test_a_part_of_a_column_tells_empty_strings_from_missing_ones(ndc, dtype):
    columns = {"empty": ["a", "", "b"], "missing": ["a", None, "b"], "both": ["a", "", None]}
    kind = pd.CategoricalDtype(["", "a", "b"]) if dtype == "category" else dtype
    obs = pd.DataFrame(columns, list("xyz")).astype(kind)
    with anndata.settings.override(allow_write_nullable_strings=True):
        anndata.AnnData(obs=obs).write_h5ad("a.h5ad", convert_strings_to_categoricals=False)
    ndc.run("dict(obs=x.obs[1:])", "a.h5ad", "-o", "rest.h5ad", "--strict")
    pd.testing.assert_frame_equal(anndata.read_h5ad("rest.h5ad").obs, obs[1:])


def test_none_reads_alike_from_both_formats(ndc):
    data = anndata.AnnData(np.ones((3, 2)), uns={"base": None})
    data.write_h5ad("a.h5ad")
    data.write_zarr("a.zarr")
    assert ndc.json("x.uns.base.size", "a.zarr") == 0
    ndc.run("diff", "a.h5ad", "a.zarr")


@pytest.mark.parametrize("name", ["s.h5", "s.zarr"])
def test_a_sparse_array_takes_no_chunks(ndc, name):
    assert "sparse array" in ndc.error("sparse(eye(4))", "-o", name, "--chunks", "2,2")


def test_a_copy_of_a_sparse_array_keeps_its_compressor(ndc):
    ndc.run("sparse(eye(4))", "-o", "a.zarr:/m", "--compress", "gzip")
    ndc.run("x", "a.zarr", "-o", "b.zarr")
    first, second = (zarr.open_array(f"{name}.zarr/m/data").compressors for name in "ab")
    assert first == second and "gzip" in str(second).lower()


@pytest.mark.parametrize("name", ["joined.h5ad", "joined.zarr"])
def test_a_join_of_columns_keeps_their_missing_values(ndc, name):
    def frame(words, index):
        levels = sorted(filter(None, words))
        columns = {
            "nullable": pd.array(words, "string"),
            "kinds": pd.Categorical(words),
            "ranks": pd.Categorical(words, levels, ordered=True),
            "grades": pd.Categorical(words, list("dcba"), ordered=True),
        }
        return pd.DataFrame(columns, list(index))

    frames = [frame(["b", None, "d"], "uvw"), frame([None, "a", "b"], "xyz")]
    with anndata.settings.override(allow_write_nullable_strings=True):
        for file, obs in zip(["a.h5ad", "b.h5ad"], frames, strict=True):
            anndata.AnnData(obs=obs).write_h5ad(file, convert_strings_to_categoricals=False)
    is_zarr = name.endswith(".zarr")
    blank = anndata.AnnData(obs=pd.DataFrame(index=list("uvwxyz")))
    (blank.write_zarr if is_zarr else blank.write_h5ad)(name)
    want = pd.concat(frames)
    for column in want:
        program = f"concatenate([x.obs.{column}, y.obs.{column}])"
        ndc.run(program, "a.h5ad", "b.h5ad", "-o", f"{name}:/obs/{column}", "--strict")
    for column in ["kinds", "ranks"]:
        want[column] = pd.Categorical(want[column], list("bda"))
    got = (anndata.read_zarr if is_zarr else anndata.read_h5ad)(name).obs
    pd.testing.assert_frame_equal(got, want)


def words_in(column):
    return [None if pd.isna(word) else word for word in column]


def test_diff_tells_empty_strings_from_missing_ones(ndc):
    for name, words in [("a.h5ad", [None, "", ""]), ("b.h5ad", [None, None, ""])]:
        obs = pd.DataFrame({"kind": pd.Categorical(words)}, list("xyz"))
        anndata.AnnData(obs=obs).write_h5ad(name)
    ndc.run("diff", "b.h5ad", "b.h5ad")
    (found,) = ndc.json("diff", "a.h5ad", "b.h5ad", status=1)["differences"]
    assert (found["count"], found["index"], found["first"], found["second"]) == (1, [1], "", None)
    assert found["message"].endswith("'' and missing")


def test_a_join_tells_empty_strings_from_missing_ones(ndc):
    for name, words in [("a.h5ad", ["a", ""]), ("b.h5ad", ["a", None])]:
        obs = pd.DataFrame({"kind": pd.Categorical(words)}, list("xy"))
        anndata.AnnData(obs=obs).write_h5ad(name)
    program = "dict(obs=dict(kind=concatenate([x.obs.kind, y.obs.kind])))"
    ndc.run(program, "a.h5ad", "b.h5ad", "-o", "c.h5ad")
    assert words_in(anndata.read_h5ad("c.h5ad").obs.kind) == ["a", "", "a", None]


@pytest.mark.parametrize("name", ["joined.h5ad", "joined.zarr"])
def test_a_join_of_unlike_columns_loses_no_missing_value(ndc, name):
    columns = {
        "kind": pd.Categorical(["a", None]),
        "nullable": pd.array([None, "b"], "string"),
        "whole": pd.Categorical(["c", "d"]),
        "plain": np.array(["e", ""], object),
    }
    with anndata.settings.override(allow_write_nullable_strings=True):
        obs = pd.DataFrame(columns, list("xy")).astype({"plain": object})
        anndata.AnnData(obs=obs).write_h5ad("a.h5ad", convert_strings_to_categoricals=False)
    is_zarr = name.endswith(".zarr")
    blank = anndata.AnnData(obs=pd.DataFrame(index=list("wxyz")))
    (blank.write_zarr if is_zarr else blank.write_h5ad)(name)

    def saved(first, second):
        program = f"concatenate([x.obs.{first}, x.obs.{second}])"
        ndc.run(program, "a.h5ad", "-o", f"{name}:/obs/{first}_{second}")
        frame = (anndata.read_zarr if is_zarr else anndata.read_h5ad)(name).obs
        return words_in(frame[f"{first}_{second}"])

    assert saved("kind", "plain") == ["a", None, "e", ""]
    assert saved("plain", "nullable") == ["e", "", None, "b"]
    assert saved("kind", "nullable") == ["a", None, None, "b"]
    assert saved("nullable", "whole") == [None, "b", "c", "d"]
    assert saved("whole", "plain") == ["c", "d", "e", ""]


def write_column_with_gaps(dtype):
    words = [None, "a", "", "a word of over 15 bytes", None, "b ", "a"]
    obs = pd.DataFrame({"c": pd.Series(words, dtype=dtype), "n": np.arange(7.0)})
    obs.index = list("tuvwxyz")
    with anndata.settings.override(allow_write_nullable_strings=True):
        anndata.AnnData(obs=obs).write_h5ad("a.h5ad", convert_strings_to_categoricals=False)
    return obs.c.astype("string")


@pytest.mark.parametrize(("dtype", "name"), [("category", "b.h5ad"), ("string", "b.zarr")])
def test_text_that_is_made_from_a_column_keeps_its_missing_values(ndc, dtype, name):
    c = write_column_with_gaps(dtype)
    wanted = {
        "c.upper()": c.str.upper(),
        "c.lower().strip()": c.str.strip(),
        "c.replace('', '-')": c.str.replace("", "-"),
        "strings.slice(c, 3, None, -2)": c.str[3::-2],
        "'_' + c + '_'": "_" + c + "_",
        "c.astype(str)": c,
        "where(c == 'a', 'A', c)": c.replace("a", "A"),
        "concatenate([c[:6], ['k']])": [*c[:6], "k"],
        "c.copy(); v[1] = 'k'": [None, "k", *c[2:]],
        "roll(c, 1)": c.iloc[np.arange(-1, 6)],
        "c[[4, 2, 0, 1, 1, 3, 6]]": c.iloc[[4, 2, 0, 1, 1, 3, 6]],
        "sort(c.where(c != ''))": c.replace("", None).sort_values(na_position="first"),
        "sort(c)": c.iloc[c.fillna("").argsort(kind="stable")],
        "c.fillna('k')": c.fillna("k"),
        "x.obs.fillna('k').c": c.fillna("k"),
        "x.obs.fillna(0).c": c,
        "named(c, 't').ffill('t')": c.ffill(),
        "named(c, 't').bfill('t')": c.bfill(),
        "named(c, 't').shift(t=2)": c.shift(2),
    }
    steps = [f"v = {program}; x.obs['v{n}'] = asarray(v)" for n, program in enumerate(wanted)]
    ndc.run("; ".join(["c = x.obs.c", *steps, "x"]), "a.h5ad", "-o", name)
    obs = (anndata.read_zarr if name.endswith(".zarr") else anndata.read_h5ad)(name).obs
    got = {program: words_in(obs[f"v{n}"]) for n, program in enumerate(wanted)}
    assert got == {program: words_in(column) for program, column in wanted.items()}


@pytest.mark.parametrize("program", ["x.obs.c", "x.obs.c.upper()"])
def test_missing_text_is_not_appended_to_plain_text(ndc, program):
    write_column_with_gaps("category")
    ndc.run("array(['k'])", "-o", "b.h5ad:/uns/words")
    target = ["a.h5ad", "-o", "b.h5ad:/uns/words", "--append"]
    assert "cannot hold missing text" in ndc.error(program, *target)
    ndc.run(f"{program}[2:3]", *target)
    assert list(anndata.read_h5ad("b.h5ad").uns["words"]) == ["k", ""]


def test_a_matrix_of_text_cannot_have_missing_values(ndc):
    write_column_with_gaps("category")
    target = ["a.h5ad", "-o", "b.h5ad:/uns/words"]
    assert "only in one dimension" in ndc.error("stack([x.obs.c, x.obs.c])", *target)


@pytest.mark.parametrize("dtype", ["category", "string"])
def test_missing_text_is_a_gap(ndc, dtype):
    c = write_column_with_gaps(dtype)
    frame = pd.DataFrame({"c": c, "n": np.arange(7.0), "half": np.arange(7) // 4})
    for program, wanted in {
        "isnull(t.c)": c.isna(),
        "t.c == ''": c.fillna("") == "",
        "t.dropna().n": frame.dropna().n,
        "[named(t.c, 'cell').count('cell')]": [c.count()],
        "t.groupby('c').sum().n": frame.groupby("c").sum().n,
        "t[t.n != 2].groupby('c').sum().n": frame[frame.n != 2].groupby("c").sum().n,
        "t.groupby('half').count().c": frame.groupby("half").count().c,
        "t.groupby('half').first().c": frame.groupby("half").first().c,
    }.items():
        got = ndc.json(f"t = x.obs; t['half'] = arange(7) // 4; asarray({program})", "a.h5ad")
        assert got == pd.Series(wanted).tolist(), program
    assert "gaps in text cannot be filled" in ndc.error("x.obs.c.fillna(0)", "a.h5ad")


@pytest.mark.parametrize("source", ["a.h5ad", "a.zarr"])
def test_frames_of_one_column_open_from_zarr(ndc, source):
    frame = pd.DataFrame({"depth": [1.5, 2.5]}, list("xy"))
    cells = anndata.AnnData(np.eye(2), frame, frame, {"notes": frame}, obsm={"more": frame})
    cells.raw = cells
    (cells.write_zarr if source.endswith(".zarr") else cells.write_h5ad)(source)
    ndc.run("x", source, "-o", "b.zarr")
    got = anndata.read_zarr("b.zarr")
    for copy in [got.obs, got.var, got.uns["notes"], got.obsm["more"], got.raw.var]:
        pd.testing.assert_frame_equal(copy, frame)


def test_diff_counts_the_order_of_ordered_categories(ndc):
    for name, order in [("a.h5ad", ["low", "high"]), ("b.h5ad", ["high", "low"])]:
        obs = pd.DataFrame({"c": pd.Categorical(["low", "high"], order, True)}, ["p", "q"])
        anndata.AnnData(obs=obs).write_h5ad(name)
    assert b"categories" in ndc.run("diff", "a.h5ad", "b.h5ad", status=1).stdout
    ndc.run("diff", "a.h5ad", "a.h5ad")
