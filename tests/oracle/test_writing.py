"""NumPy, h5py and safetensors read back what ndc writes."""

import csv
import zipfile

import h5py
import hdf5plugin  # noqa: F401  # Importing it gives h5py zstd.
import numpy as np
import pytest
import safetensors
import safetensors.numpy
from conftest import DTYPES, assert_same, records, sample

SHAPES = [(), (0,), (2, 0), (7,), (5, 3, 4)]


def read_hdf5(path):
    with h5py.File(path) as file:
        return {name: file[name][()] for name in file}


READERS = {"npz": np.load, "h5": read_hdf5, "safetensors": safetensors.numpy.load_file}


@pytest.mark.parametrize(
    "output",
    [
        "o.npz",
        "o.npz --compress gzip",
        "o.safetensors",
        "o.h5",
        "o.h5 --compress gzip:6",
        "o.h5 --compress zstd",
        "o.h5 --compress lzf --chunks 2,2,3",
    ],
)
def test_a_group_of_every_dtype_and_shape(ndc, rng, output):
    dtypes = DTYPES[:-1] if "safetensors" in output else DTYPES
    arrays = {f"{t} {s}": sample(rng, t, s) for t in dtypes for s in SHAPES}
    arrays["smooth é"] = np.arange(6000).reshape(10, 20, 30)
    np.savez("in.npz", **arrays)
    path, *options = output.split()
    ndc.run("x", "in.npz", "-o", path, *options)
    found = READERS[path[2:]](path)
    assert sorted(found) == sorted(arrays)
    for name, array in arrays.items():
        assert_same(found[name], array)
    ndc.run("diff", "in.npz", path)


@pytest.mark.parametrize("path", ["o.npz", "o.h5", "o.safetensors"])
def test_saving_a_member_keeps_the_others(ndc, path):
    ndc.run("dict(a=arange(3), b=float32([1.5]), c=int8(2))", "-o", path)
    ndc.run("x.a * 0.5", path, "-o", path + ":b")
    found = READERS[path[2:]](path)
    assert_same(found["a"], np.arange(3))
    assert_same(found["b"], np.arange(3) * 0.5)
    assert_same(found["c"], np.int8(2))


def test_kept_members_are_not_recoded(ndc):
    np.savez_compressed("a.npz", old=np.zeros(1000))
    ndc.run("1", "-o", "a.npz:new")
    with zipfile.ZipFile("a.npz") as archive:
        assert archive.testzip() is None
        assert [entry.compress_type for entry in archive.infolist()] == [8, 0]
    safetensors.numpy.save_file({"w": np.ones(2)}, "a.safetensors", metadata={"format": "np"})
    ndc.run("1", "-o", "a.safetensors:new")
    ndc.run("x", "a.safetensors", "-o", "b.safetensors")
    with safetensors.safe_open("b.safetensors", "np") as file:
        assert (sorted(file.keys()), file.metadata()) == (["new", "w"], {"format": "np"})


@pytest.mark.parametrize("codec", ["gzip", "zstd", "lzf"])
def test_chunks_of_any_shape(ndc, rng, codec):
    array = rng.integers(0, 9, (23, 17, 11)).astype("i2")
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("a", data=array.T, chunks=(4, 5, 6))
    for _ in range(5):
        chunks = tuple(rng.integers(1, array.shape).tolist())
        text = ",".join(map(str, chunks))
        ndc.run("x.T", "in.h5", "-o", "o.h5", "--compress", codec, "--chunks", text)
        with h5py.File("o.h5") as file:
            assert (file["data"].chunks, file["data"].shuffle) == (chunks, True)
            assert_same(file["data"], array)


@pytest.mark.parametrize("output", ["o.npy", "o.npz", "o.h5", "o.h5 --compress zstd"])
@pytest.mark.parametrize("shape", [(), (0,), (50,), (4, 3)])
def test_tables(ndc, rng, output, shape):
    table = records(rng, shape)
    np.save("in.npy", table)
    path, *options = output.split()
    ndc.run("x", "in.npy", "-o", path, *options)
    assert_same(np.load(path) if path == "o.npy" else READERS[path[2:]](path)["data"], table)


def test_text(ndc):
    words = np.array([["", "naïve"], ["=1+1", "日本語 🙂"]])
    np.save("in.npy", words)
    ndc.run("x", "in.npy", "-o", "o.h5")
    with h5py.File("o.h5") as file:
        assert file["data"].asstr()[()].tolist() == words.tolist()
    assert_same(ndc.array("x", "o.h5"), words)
    assert ndc.json("x.data", "o.h5") == words.tolist()


def test_a_copy_keeps_attributes_and_a_result_does_not(ndc):
    attributes = {"units": "µm", "fixed": np.bytes_(b"abc"), "gain": np.float32(2), "on": True}
    attributes |= {"grid": np.eye(2, dtype="i1"), "none": h5py.Empty("f4"), "big": np.arange(9000)}
    with h5py.File("in.h5", "w", libver="v108") as file:
        file["g/a"], file["g/note"], file["null"] = np.arange(3), "hello", h5py.Empty("i2")
        file.create_group("empty")
        for path in ["/", "g", "g/a", "g/note"]:
            file[path].attrs.update(attributes)
    ndc.run("x", "in.h5", "-o", "o.h5")
    ndc.run("x", "in.h5:/g/note", "-o", "o.h5:/g/note")
    assert ndc.json("x.attrs.units", "in.h5:/g/note") == "µm"
    ndc.run("x + 1", "in.h5:/g/a", "-o", "o.h5:/b")
    with h5py.File("o.h5") as file:
        assert sorted(file) == ["b", "empty", "g", "null"]
        assert (file["null"].shape, dict(file["b"].attrs)) == (None, {})
        for path in ["/", "g", "g/a", "g/note"]:
            assert sorted(file[path].attrs) == sorted(attributes)
            for name, value in attributes.items():
                assert_same(file[path].attrs[name], value)


@pytest.mark.parametrize(
    "output", ["o.npy", "o.npz", "o.safetensors", "o.h5", "o.h5 --compress gzip", "o.h5 --in-place"]
)
def test_append(ndc, rng, output):
    path, *options = output.split()
    parts = [sample(rng, "i4", shape) for shape in [(3, 40), (40,), (0, 40), (500, 40)]]
    for part in parts:
        np.save("part.npy", part)
        ndc.run("x", "part.npy", "-o", path, "--append", *options)
    found = np.load(path) if path == "o.npy" else READERS[path[2:]](path)["data"]
    assert_same(found, np.vstack(parts))


@pytest.mark.parametrize("maxshape", [None, (None, 3), (4, 3)])
@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
def test_append_to_the_datasets_of_h5py(ndc, maxshape, dtype):
    with h5py.File("a.h5", "w") as file:
        ones = np.ones((3, 3), dtype)
        file.create_dataset("a", data=ones, maxshape=maxshape, compression="lzf").attrs["k"] = 7
    ndc.run("zeros((2, 3), float32)", "-o", "a.h5:/a", "--append")
    with h5py.File("a.h5") as file:
        assert_same(file["a"], np.vstack([ones, np.zeros((2, 3), "f4")]))
        assert (file["a"].attrs["k"], file["a"].compression) == (7, "lzf")


@pytest.mark.parametrize("output", ["o.npy", "o.h5"])
def test_append_to_a_table(ndc, rng, output):
    parts = [records(rng, shape) for shape in [(3,), (), (40,)]]
    for part in parts:
        np.save("part.npy", part)
        ndc.run("x", "part.npy", "-o", output, "--append")
    found = np.load(output) if output == "o.npy" else read_hdf5(output)["data"]
    assert_same(found, np.hstack(parts))


@pytest.mark.parametrize("dtype", ["i8", "u8", "f2", "f4", "f8"])
def test_numbers_in_text_and_raw_files(ndc, rng, dtype):
    array = sample(rng, dtype, (200, 3))
    np.save("in.npy", array)
    for path, delimiter in [("o.csv", ","), ("o.tsv", "\t")]:
        ndc.run("x", "in.npy", "-o", path)
        assert_same(np.loadtxt(path, dtype, delimiter=delimiter), array)
    ndc.run("x", "in.npy", "-o", "o.bin")
    assert_same(np.fromfile("o.bin", dtype), array.ravel())


def test_text_in_csv_stays_text(ndc):
    plain = ["a,b", 'say "hi"', "two\nlines", " edge ", "#1", "", "NA", "007", "é;|"]
    formulas = ["=1+1", "+A1", "-2", "@sum", "'=x"]
    table = np.array([(word, 1) for word in plain + formulas], [("=name", "U9"), ("n", "i8")])
    np.save("in.npy", table)
    ndc.run("x", "in.npy", "-o", "o.csv")
    with open("o.csv", newline="", encoding="utf-8") as file:
        cells = [row[0] for row in csv.reader(file)]
    assert cells == ["'=name", *plain, *("'" + word for word in formulas)]
    assert_same(ndc.array("x", "o.csv"), table)


def test_a_key_with_a_leading_slash_is_replaced(ndc):
    np.savez("a.npz", **{"/q": np.arange(2), "r": np.arange(3)})
    ndc.run("x + 1", "a.npz:/q", "-o", "a.npz:/q")
    with np.load("a.npz") as file:
        assert {key: file[key].tolist() for key in file} == {"/q": [1, 2], "r": [0, 1, 2]}
