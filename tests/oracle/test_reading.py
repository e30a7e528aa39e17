"""ndc reads what NumPy, h5py, safetensors and xarray write as they read it themselves."""

import itertools
import zipfile
from pathlib import Path

import h5py
import hdf5plugin
import ml_dtypes
import netCDF4
import numpy as np
import pytest
import safetensors.numpy
import xarray
from conftest import DTYPES, assert_same, records, sample

FILTERS = {
    "gzip": {"compression": "gzip", "shuffle": True},
    "szip": {"compression": "szip"},
    "lzf": {"compression": "lzf", "shuffle": True},
    "lz4": hdf5plugin.LZ4(),
    "lz4 in blocks": hdf5plugin.LZ4(nbytes=300),
    "zstd": hdf5plugin.Zstd(),
    **{f"blosc {name}": hdf5plugin.Blosc(name) for name in ["blosclz", "lz4", "zlib", "zstd"]},
    **{f"bitshuffle {name}": hdf5plugin.Bitshuffle(0, name) for name in ["none", "lz4", "zstd"]},
    "bitshuffle in blocks": hdf5plugin.Bitshuffle(64),
}


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("checksum", [False, True])
def test_filters(ndc, rng, name, checksum):
    """With a checksum the library runs the filters, and without one ndc does."""
    arrays = {t: rng.integers(0, 4, (90, 101)).astype(t) for t in ["u1", ">i2", "f4", "f8"]}
    arrays["flat"] = np.ones((90, 101))
    if "blosc" in name:  # hdf5plugin crashes on a chunk that blosc cannot shrink.
        arrays = {key: np.sort(array) for key, array in arrays.items()}
    else:
        arrays["noise"] = sample(rng, "i4", (90, 101))
    with h5py.File("a.h5", "w") as file:
        for key, array in arrays.items():
            options = {"chunks": (67, 45), "fletcher32": checksum, **FILTERS[name]}
            file.create_dataset(key, data=array, **options)
    ndc.run("x", "a.h5", "-o", "o.npz")
    for key, array in arrays.items():
        assert_same(np.load("o.npz")[key], array)


def test_a_missing_filter_is_named(ndc):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("a", data=np.zeros(500), **hdf5plugin.BZip2())
    ndc.environment["HDF5_PLUGIN_PATH"] = "."
    assert "filter 307 (bzip2)" in ndc.error("x", "a.h5")


@pytest.mark.parametrize(
    "options", [{}, {"chunks": (3, 2), "compression": "gzip", "shuffle": True}]
)
def test_compound_datasets(ndc, rng, options):
    table = records(rng, (7, 5))
    mixed = np.zeros((7, 5), [("n", ">i2"), ("s", h5py.string_dtype()), ("in", [("k", "f4")])])
    mixed["n"], mixed["s"], mixed["in"]["k"] = table["id"], "é", table["inner"]["x"]
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("t", data=table, **options)
        file.create_dataset("m", data=mixed, **options)
        file["t"].attrs["m"] = mixed
    assert_same(ndc.array("x.t", "a.h5"), table)
    assert_same(
        ndc.array("x.t.many.flags[::-2, 1:, ::2]", "a.h5"), table["many"]["flags"][::-2, 1:, ::2]
    )
    assert_same(ndc.array("x.t[x.t.id > 99]", "a.h5"), table[table["id"] > 99])
    assert_same(ndc.array("x.m", "a.h5"), mixed)
    assert_same(ndc.array("x.t.attrs.m", "a.h5"), mixed)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(ndc, rng, save):
    arrays = {t: sample(rng, t, (4, 5)) for t in DTYPES}
    arrays |= {"fortran": np.asfortranarray(sample(rng, ">i4", (3, 4, 5)))}
    arrays |= {
        "a/table": np.asfortranarray(records(rng, (4, 3))),
        "text": np.array(["é", ""], ">U3"),
    }
    save("a.npz", **arrays)
    for name, array in arrays.items():
        assert_same(ndc.array("x", f"a.npz:{name}"), array)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_changed_byte_in_npz_is_noticed(ndc, rng, save):
    save("a.npz", a=sample(rng, "u1", 5000), b=[1])
    damaged = bytearray(Path("a.npz").read_bytes())
    damaged[3000] ^= 1
    Path("a.npz").write_bytes(damaged)
    assert "checksum" in ndc.error("x.a[0]", "a.npz")
    assert ndc.json("x.b", "a.npz") == [1]


def test_npz_with_more_members_than_plain_zip_holds(ndc):
    with zipfile.ZipFile("a.npz", "w") as archive:
        np.save("one.npy", 7)
        for number in range(66000):
            archive.writestr(f"m{number}.npy", Path("one.npy").read_bytes() * (number > 65990))
    assert ndc.json("len(x), x.m65999", "a.npz") == [66000, 7]


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_every_small_float_of_safetensors(ndc, name):
    dtype = np.dtype(getattr(ml_dtypes, name))
    array = np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)
    safetensors.numpy.save_file({"w": array}, "a.safetensors")
    with np.errstate(invalid="ignore"):
        assert_same(ndc.array("x", "a.safetensors"), array.astype("f4"))


@pytest.mark.filterwarnings("ignore")
def test_packed_netcdf_is_decoded_as_xarray_does(ndc, rng):
    choices = itertools.product(
        ["i1", "u1", "i2", "i4", "i8", "f4", "f8"],
        [None, np.float32(0.1), np.float64(0.1)],
        [None, np.float32(273.15), np.float64(273.15)],
        ["", "fill", "missing", "unsigned fill"],
    )
    with netCDF4.Dataset("a.nc", "w") as file:
        file.createDimension("n", 40)
        for number, (dtype, scale, offset, marks) in enumerate(choices):
            fill = np.array(-3).astype(dtype) if "fill" in marks else None
            variable = file.createVariable(f"v{number}", dtype, "n", fill_value=fill)
            variable.set_auto_maskandscale(False)
            # xarray masks after rounding to a float, so it also hits the neighbours of a fill.
            variable[:] = rng.choice([-3, -(2**50) - 2**30, 0, 1, 2, 5, 2**15 - 9], 40).astype(
                dtype
            )
            attributes = {"scale_factor": scale, "add_offset": offset}
            if marks == "missing":
                attributes["missing_value"] = np.array([1, 2], dtype)
            if "unsigned" in marks and dtype[0] != "f":
                attributes["_Unsigned"] = "true" if dtype[0] == "i" else "false"
            variable.setncatts(
                {key: value for key, value in attributes.items() if value is not None}
            )
    ndc.run("x", "a.nc", "-o", "o.npz")
    ndc.run("x", "a.nc", "-o", "decoded.nc")
    ndc.run("x", "a.nc", "-o", "raw.nc", "--raw")
    found = np.load("o.npz")
    with xarray.open_dataset("a.nc") as wanted:
        assert sorted(found) == sorted(wanted)
        for name in wanted:
            assert_same(found[name], wanted[name].values)
        for path in ["decoded.nc", "raw.nc"]:
            with xarray.open_dataset(path) as copy:
                for name in wanted:
                    assert_same(copy[name].values, wanted[name].values)


def test_netcdf_variables_that_are_short_or_named_like_a_dimension(ndc):
    with netCDF4.Dataset("a.nc", "w") as file:
        for name, length in [("t", None), ("u", 2), ("x", 2)]:
            file.createDimension(name, length)
        file.createVariable("long", "f4", ("t", "u"))[:] = np.ones((5, 2))
        file.createVariable("short", "i2", ("t", "u"), fill_value=-9)[:1, :2] = [[5, 6]]
        file.createVariable("none", "f8", "t", fill_value=-9)
        file.createVariable("x", "i4", ("t", "x"))[:] = np.arange(10).reshape(5, 2)
    with xarray.open_dataset("a.nc") as wanted:
        assert ndc.json("sorted(x)", "a.nc") == sorted(wanted.variables)
        for name, variable in wanted.variables.items():
            assert_same(ndc.array("x[::2]", f"a.nc:{name}"), variable.values[::2])


def test_csv_numbers_are_exact(ndc, rng):
    reals = sample(rng, "f8", (3000, 2))
    np.savetxt("a.csv", reals, delimiter=",", header="a comment")
    assert_same(ndc.array("x", "a.csv"), reals)
    assert_same(ndc.array("x[::-7, 1]", "a.csv", "--memory", "16K"), reals[::-7, 1])
    integers = sample(rng, "i8", (3000, 3))
    np.savetxt("b.txt", integers, "%d")
    assert_same(ndc.array("x", "b.txt"), integers)


def test_stats(ndc, rng):
    array = (rng.normal(1e6, 1, (300, 70))).astype("f4")
    array[rng.random(array.shape) < 0.1] = np.nan
    array[5, :3] = [np.inf, -np.inf, np.inf]
    np.save("a.npy", np.asfortranarray(array))
    (found,) = ndc.json("stats", "a.npy")
    finite = array[np.isfinite(array)].astype("f8")
    assert (found["count"], found["nan"], found["inf"]) == (array.size, np.isnan(array).sum(), 3)
    assert np.float32([found["min"], found["max"]]).tolist() == [finite.min(), finite.max()]
    assert [found["mean"], found["std"]] == pytest.approx([finite.mean(), finite.std()], rel=1e-12)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_diff_counts_as_numpy_does(ndc, rng, dtype):
    first = sample(rng, dtype, 3000)
    first = np.append(first[np.isfinite(first)], np.array([0, -0.0, 1, -2], dtype))
    steps = rng.integers(0, 5, first.size)
    second = first.copy()
    for step in range(1, 5):
        second = np.where(
            steps >= step,
            np.nextafter(second, np.array(-1, dtype) * np.sign(first + 0.5) * 60000),
            second,
        )
    np.save("a.npy", first)
    np.save("b.npy", second)
    eps = float(np.finfo(dtype).eps)
    wide = first.astype(np.longdouble)
    far = abs(second - wide) > 2 * eps * abs(wide)
    for options, count in [
        ([], sum(steps > 0)),
        (["--ulp", 2], sum(steps > 2)),
        (["--rtol", 2 * eps], sum(far)),
    ]:
        (found,) = ndc.json("diff", "a.npy", "b.npy", *options, status=1)["differences"]
        assert found["count"] == count
    ndc.run("diff", "a.npy", "b.npy", "--ulp", 4)
