"""Zarr stores that zarr-python and xarray write, and what those make of ndc's."""

import json
import os
import shutil
from pathlib import Path

import h5py
import numcodecs
import numpy as np
import pytest
import xarray as xr
import zarr
from conftest import DTYPES, assert_same, climate, files_in, sample
from zarr.codecs import BloscCodec, BytesCodec, Crc32cCodec, GzipCodec, TransposeCodec, ZstdCodec

pytestmark = pytest.mark.filterwarnings("ignore")
VERSIONS = pytest.mark.parametrize("version", [2, 3])
F4 = np.float32(0.1)
SHAPE, CHUNKS = (7, 11, 5), (2, 4, 5)


def stored(path):
    return zarr.open_array(path, mode="r")[...]


@VERSIONS
def test_every_dtype_both_ways(ndc, rng, version):
    for dtype in [*DTYPES, ">i4", ">f8", ">c8", "M8[s]", "m8[10ms]"]:
        want = sample(rng, dtype, SHAPE)
        zarr.create_array("a.zarr", data=want, chunks=CHUNKS, zarr_format=version, overwrite=True)
        assert_same(ndc.array("x", "a.zarr"), want)
        assert_same(ndc.array("x[::-2, 3:, 1]", "a.zarr"), want[::-2, 3:, 1])
        ndc.run("x", "a.zarr", "-o", "b.zarr", "--zarr-format", version)
        assert_same(stored("b.zarr"), want)
        assert zarr.open_array("b.zarr").chunks == CHUNKS


@VERSIONS
def test_chunks_that_were_never_written(ndc, version):
    fills = [("f4", np.nan), ("f8", -np.inf), ("f8", 0.1), ("f2", 0.1), ("i1", -5), ("?", True)]
    fills += [("u8", 2**64 - 1), ("c8", 1 - 2j), (">i2", 258), ("M8[D]", "NaT"), ("U3", "né")]
    for dtype, fill in fills:
        array = zarr.create_array(
            "a.zarr",
            shape=(5,),
            chunks=(2,),
            dtype=dtype,
            fill_value=fill,
            zarr_format=version,
            overwrite=True,
        )
        array[:2] = np.ones(2, dtype)
        assert_same(ndc.array("x", "a.zarr"), array[...])
        ndc.run("x", "a.zarr", "-o", "b.zarr")
        assert_same(stored("b.zarr").astype(dtype), array[...])


def test_the_codecs_and_filters_of_version_2(ndc, rng):
    want = rng.integers(0, 200, SHAPE).astype("f4") / 4
    compressors = [numcodecs.Blosc(name, shuffle=n % 4 - 1) for n, name in enumerate(BLOSC)]
    compressors += [numcodecs.Zlib(), numcodecs.GZip(), numcodecs.Zstd(checksum=True)]
    compressors += [numcodecs.LZ4(), numcodecs.BZ2(), None]
    filters = [[], [numcodecs.Delta("f4")], [numcodecs.Shuffle(4)], [numcodecs.BitRound(5)]]
    filters += [[numcodecs.FixedScaleOffset(3, 10, "f4", "i2"), numcodecs.Delta("i2")]]
    filters += [[numcodecs.AsType("f8", "f4")], [numcodecs.Quantize(1, "f4")]]
    for n, compressor in enumerate(compressors * 2):
        array = zarr.create_array(
            f"{n}.zarr",
            data=want,
            chunks=CHUNKS,
            zarr_format=2,
            compressors=compressor,
            filters=filters[n % len(filters)],
            order="CF"[n % 3 == 0],
        )
        before = array[...]
        assert_same(ndc.array("x", f"{n}.zarr"), before)
        ndc.run("x", f"{n}.zarr", "-o", f"copy{n}.zarr")
        assert_same(stored(f"copy{n}.zarr"), before)
        ndc.run("x[:2]", f"copy{n}.zarr", "--append", "-o", f"{n}.zarr")
        assert_same(stored(f"{n}.zarr"), np.concatenate([before, before[:2]]))


BLOSC = ["lz4", "zstd", "zlib", "blosclz", "lz4hc"]


@pytest.mark.parametrize("shards", [None, (4, 8, 5), "start"])
def test_the_codecs_of_version_3(ndc, rng, shards):
    want = sample(rng, "i4", SHAPE)
    if shards == "start":
        shards = {"shape": (6, 4, 10), "index_location": "start"}
    transpose, delta = TransposeCodec(order=(1, 2, 0)), zarr.codecs.numcodecs.Delta(dtype="i4")
    forms = [
        {"compressors": None},
        {"compressors": [ZstdCodec(checksum=True), Crc32cCodec()]},
        {"compressors": GzipCodec(), "serializer": BytesCodec(endian="big")},
        {"compressors": BloscCodec(shuffle="bitshuffle"), "filters": [transpose]},
        {"filters": [transpose, delta]},
        {"chunk_key_encoding": {"name": "v2"}},
    ]
    for n, form in enumerate(forms):
        zarr.create_array(f"{n}.zarr", data=want, chunks=CHUNKS, shards=shards, **form)
        assert_same(ndc.array("x", f"{n}.zarr"), want)
        ndc.run("x[:3]", f"{n}.zarr", "--append", "-o", f"{n}.zarr")
        assert_same(stored(f"{n}.zarr"), np.concatenate([want, want[:3]]))


@VERSIONS
def test_text_scalars_and_empty_arrays(ndc, version):
    words = np.array([["a", "", "naïve"], ["=1+1", "x" * 70, "\n"]])
    root = zarr.open_group("a.zarr", mode="w", zarr_format=version)
    root.create_array("any", shape=words.shape, chunks=(1, 2), dtype=str)[...] = words
    root.create_array("fixed", data=words)
    root.create_array("bytes", data=np.array([b"ab", b"c"]))
    root.create_array("one", data=np.array(2.5))
    root.create_array("none", shape=(0, 3), dtype="i2")
    ndc.run("x", "a.zarr", "-o", "b.zarr", "--zarr-format", version)
    for name, array in root.arrays():
        assert ndc.array("x", f"a.zarr:/{name}").tolist() == array[...].tolist()
        want = array[...].astype(str) if name == "bytes" else array[...]
        assert zarr.open_group("b.zarr")[name][...].tolist() == want.tolist()


@VERSIONS
def test_groups_and_attributes_are_kept(ndc, version):
    attributes = {"n": 3, "x": 0.5, "on": True, "list": [1], "grid": [[1.5, 2], [3, 4]], "µ": "é"}
    attributes |= {"none": None, "multiscales": [{"axes": [{"name": "z"}]}], "mixed": [1, "a"]}
    attributes |= {"empty": [], "names": ["a"], "large": 2**63 + 1, "gap": float("inf")}
    root = zarr.open_group("a.zarr", mode="w", zarr_format=version, attributes=attributes)
    root.create_group("g/h", attributes=attributes)
    root.create_array("g/0", data=np.arange(4), attributes=attributes)
    shutil.make_archive("inside", "zip", "a.zarr")
    shutil.make_archive("outside", "zip", ".", "a.zarr")
    for n, source in enumerate(["a.zarr", "a.zarr/", "inside.zip", "outside.zip"]):
        ndc.run("x", source, "-o", f"{n}.zarr")
        copy = zarr.open_group(f"{n}.zarr")
        for node in [copy, copy["g/h"], copy["g/0"]]:
            assert dict(node.attrs) == attributes
        assert_same(copy["g/0"][...], np.arange(4))
        ndc.run("diff", source, f"{n}.zarr")
    assert_same(ndc.array("x", "a.zarr/g/0"), np.arange(4))


@VERSIONS
def test_datasets_keep_their_meaning_and_packing(ndc, rng, version):
    want = climate(rng)
    packing = {"dtype": "i2", "scale_factor": 0.25, "add_offset": 270.0, "_FillValue": -99}
    want.to_zarr("a.zarr", zarr_format=version, encoding={"t": packing, "p": {"_FillValue": -1.0}})
    ndc.run("x", "a.zarr", "-o", "a.nc")
    ndc.run("x", "a.nc", "-o", "b.zarr", "--zarr-format", version)
    ndc.run("x", "a.zarr", "-o", "c.zarr", "--zarr-format", 5 - version)
    for path in ["a.nc", "b.zarr", "c.zarr"]:
        got = xr.load_dataset(path, **{} if path == "a.nc" else {"consolidated": True})
        xr.testing.assert_identical(got, want)
        assert {name: got.t.encoding[name] for name in packing} == packing
        ndc.run("diff", "a.zarr", path)
    ndc.run("x.t.mean('time')", "a.zarr", "-o", "mean.zarr")
    xr.testing.assert_allclose(xr.load_dataset("mean.zarr").t, want.t.mean("time"))


@VERSIONS
def test_gaps_are_marked_in_the_arrays_own_dtype(ndc, version):
    want = xr.Dataset({name: ("n", np.array([0, np.nan, 2], "f4")) for name in "abc"})
    marks = {"a": {"_FillValue": 1e20}, "b": {"missing_value": 1e20, "_FillValue": None}}
    want.to_zarr("a.zarr", zarr_format=version, encoding=marks)
    for n, target in enumerate(["b.nc", "b.zarr", "c.zarr"]):
        ndc.run("x", "a.zarr", "-o", target, *["--zarr-format", 1 + n] * (n > 0))
        xr.testing.assert_identical(xr.load_dataset(target), want)
        assert_same(ndc.array("x.a + x.b + x.c", target), want.a * 3)


@VERSIONS
def test_netcdf_keeps_its_dtypes(ndc, version):
    numbers = {"u": np.array([0, 255], "u1"), "id": np.array([2**60 + 1, 3]), "t": [0.5, np.nan]}
    want = xr.Dataset({name: ("time", values) for name, values in numbers.items()})
    want.to_netcdf("a.nc", encoding={"t": {"dtype": "i2", "scale_factor": F4, "_FillValue": 9}})
    with h5py.File("a.nc", "a") as file:
        file["u"].attrs["units"] = ["count"]
    ndc.run("x", "a.nc", "-o", "a.zarr", "--zarr-format", version)
    ndc.run(
        "diff", "a.nc", "a.zarr", *(["--ignore-dtype", "--rtol", "1e-7"] if version == 3 else [])
    )
    got = xr.load_dataset("a.zarr")
    assert (got.u.attrs, got.t.attrs) == ({"units": "count"}, {})
    for name in ["u", "id"]:
        assert_same(got[name], want[name])
    xr.load_dataset("a.nc").to_zarr("theirs.zarr", zarr_format=version)
    for store in ["a.zarr", "theirs.zarr"]:
        ndc.run("x.t", "a.nc", "--append", "-o", f"{store}:/t")
        assert stored(f"{store}/t").tolist() == [5, 9, 5, 9]


def test_no_array_falls_behind_unnoticed(ndc, rng):
    whole = climate(rng)
    whole.isel(time=slice(3)).to_zarr("a.zarr")
    whole.isel(time=slice(3, None)).to_netcdf("more.nc")
    assert "equally long" in ndc.error("x[['p']]", "more.nc", "--append", "-o", "a.zarr")
    assert b"xarray" in ndc.run("x.p", "more.nc", "--append", "-o", "a.zarr:/p").stderr
    assert not ndc.run("x.t", "more.nc", "--append", "-o", "a.zarr:/t").stderr
    xr.testing.assert_identical(xr.load_dataset("a.zarr"), whole)


def test_xarrays_spelling(ndc, rng):
    whole = climate(rng)
    whole.to_netcdf("a.nc")
    first = "x.isel(time=[0, 1]).to_zarr('a.zarr', zarr_format=2)"
    ndc.run(first, "a.nc")
    assert "exists" in ndc.error(first, "a.nc")
    assert "first" in ndc.error("x.to_zarr('a.zarr', append_dim='lat')", "a.nc")
    ndc.run("x.isel(time=[2]).to_zarr('a.zarr', append_dim='time')", "a.nc")
    xr.testing.assert_identical(xr.load_dataset("a.zarr"), whole.isel(time=slice(3)))
    ndc.run("open_zarr('a.zarr')[['p']].to_zarr('a.zarr', mode='w')")
    xr.testing.assert_identical(xr.load_dataset("a.zarr"), whole.isel(time=slice(3))[["p"]])


@VERSIONS
def test_saving_into_a_store(ndc, rng, version):
    want = climate(rng)
    want.to_zarr("a.zarr", zarr_format=version)
    ndc.run("x.t * 2", "a.zarr", "-o", "a.zarr:/t")
    ndc.run("x.p + 1", "a.zarr", "-o", "a.zarr:/q")
    ndc.run("arange(3)", "-o", "a.zarr:/deep/er/n")
    got = xr.load_dataset("a.zarr", consolidated=True)
    xr.testing.assert_equal(got, want.assign(t=want.t * 2, q=want.p + 1))
    root = zarr.open_consolidated("a.zarr")
    assert root.metadata.zarr_format == version
    assert_same(root["deep/er/n"][...], np.arange(3))
    assert "version" in ndc.error("1", "-o", "a.zarr:/u", "--zarr-format", 5 - version)
    assert os.listdir() == ["a.zarr"]


@VERSIONS
def test_appending_leaves_full_chunks_alone(ndc, rng, version):
    whole = climate(rng)
    encoding = {"t": {"chunks": (2, 3, 4)}}
    whole.isel(time=slice(3)).to_zarr("a.zarr", zarr_format=version, encoding=encoding)
    whole.isel(time=slice(3, None)).to_netcdf("more.nc")
    first = Path("a.zarr/t", "0.0.0" if version == 2 else "c/0/0/0")
    before = first.stat().st_ino
    ndc.run("x", "more.nc", "--append", "-o", "a.zarr")
    xr.testing.assert_identical(xr.load_dataset("a.zarr", consolidated=True), whole)
    assert first.stat().st_ino == before
    for step in range(3):
        ndc.run(f"x.isel(time=[{step}])", "more.nc", "--append", "-o", "new.zarr")
    xr.testing.assert_identical(xr.load_dataset("new.zarr"), whole.isel(time=slice(3, 6)))


def test_new_stores(ndc, rng):
    want = sample(rng, "f4", (9, 20))
    np.save("a.npy", want)
    ndc.run("x", "a.npy", "-o", "a.zarr")
    array = zarr.open_array("a.zarr")
    assert array.metadata.zarr_format == 3 and isinstance(array.compressors[0], ZstdCodec)
    ndc.run("x", "a.npy", "-o", "a.zarr", "--chunks", "2,4", "--shards", "4,8")
    ndc.run("x", "a.zarr", "-o", "b.zarr", "--compress", "gzip")
    for path in ["a.zarr", "b.zarr"]:
        array = zarr.open_array(path)
        assert (array.chunks, array.shards) == ((2, 4), (4, 8))
        assert_same(array[...], want)
    assert isinstance(array.compressors[0], GzipCodec)
    assert "whole chunks" in ndc.error("x", "a.npy", "-o", "c.zarr", "--chunks=2,4", "--shards=3,8")


def test_only_what_is_zarr_is_ever_deleted(ndc):
    ndc.run("dict(a=arange(4), b=ones(2))", "-o", "a.zarr")
    others = ["a.zarr/README", "a.zarr/a/notes.txt", "a.zarr/figures/1", "plain.zarr/0"]
    for path in map(Path, others):
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    ndc.run("arange(2)", "-o", "a.zarr:/a")
    assert "no part of Zarr" in ndc.error("1", "-o", "a.zarr:/figures")
    assert "no Zarr store" in ndc.error("1", "-o", "plain.zarr", "--replace")
    ndc.run("dict(c=1)", "-o", "a.zarr", "--replace")
    assert list(zarr.open_group("a.zarr").array_keys()) == ["c"]
    assert [Path(path).read_text() for path in others] == ["mine"] * 4


def test_a_failed_save_changes_nothing(ndc):
    ndc.run("dict(a=arange(4))", "-o", "a.zarr")
    before = files_in(".")
    ndc.error("dict(a=ones(3), b=arange(4)[arange(5)])", "-o", "a.zarr")
    ndc.error("arange(4)[arange(5)]", "-o", "new.zarr")
    ndc.error("ones((2, 2))", "--append", "-o", "a.zarr:/a")
    ndc.error("1", "--no-clobber", "-o", "a.zarr:/a")
    ndc.error("1", "-o", "a.zarr:/../escaped")
    assert files_in(".") == before


@pytest.mark.parametrize("shards", [None, (4,)])
def test_damage_is_named(ndc, shards):
    for compressors in [None, ZstdCodec(), GzipCodec(), BloscCodec(), Crc32cCodec()]:
        zarr.create_array(
            "a.zarr",
            data=np.arange(1, 9),
            chunks=(2,),
            shards=shards,
            compressors=compressors,
            overwrite=True,
        )
        chunk = Path("a.zarr/c/1")
        for damaged in [chunk.read_bytes()[:-3], b""]:
            chunk.write_bytes(damaged)
            assert "a.zarr/c/1" in ndc.error("sum(x)", "a.zarr")
        assert ndc.array("x[:2]", "a.zarr").tolist() == [1, 2]


def test_what_ndc_lacks_is_named(ndc):
    zarr.create_array("a.zarr", data=np.arange(3), zarr_format=2, compressors=numcodecs.LZMA())
    assert "lzma" in ndc.error("x", "a.zarr")
    zarr.create_array("b.zarr", data=np.arange(3))
    path = Path("b.zarr/zarr.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"shape": [2**62, 2**62]}))
    assert "b.zarr" in ndc.error("x", "b.zarr")


def test_many_stores(ndc, rng):
    whole = climate(rng)
    for n in range(3):
        whole.isel(time=slice(2 * n, 2 * n + 2)).to_zarr(f"part{n}.zarr")
        zarr.create_array(f"array{n}.zarr", data=np.full(2, n))
    assert_same(ndc.array("x", "array*.zarr"), np.repeat([[0], [1], [2]], 2, axis=1))
    ndc.run("open_mfdataset('part*.zarr')", "-o", "all.zarr")
    xr.testing.assert_equal(xr.load_dataset("all.zarr").t, whole.t[:6])
    ndc.run("--each", "x + 1", "array*.zarr", "-o", "out/{stem}.zarr")
    assert stored("out/array2.zarr").tolist() == [3, 3]
    assert "/lat" in [member["path"] for member in ndc.json("info", "part0.zarr")]
    assert "mean" in json.dumps(ndc.json("stats", "part0.zarr"))
    ndc.run("diff", "array0.zarr", "array1.zarr", status=1)


def test_a_script_reads_what_it_saved(ndc):
    script = "save('a.zarr:/n', arange(3)); old = load('a.zarr:/n'); save('a.zarr:/m', old * 2)"
    assert ndc.array(script + "; load('a.zarr').m").tolist() == [0, 2, 4]
    assert ndc.array("v = load('a.zarr:/n'); save('a.zarr:/n', v + 5); v").tolist() == [0, 1, 2]
    assert stored("a.zarr/n").tolist() == [5, 6, 7]


@VERSIONS
def test_a_group_inherits_the_coordinates_of_its_parent(ndc, version):
    groups = {"/": xr.Dataset(coords={"x": [10, 20]}), "/g": xr.Dataset({"v": ("x", [1.0, 2])})}
    tree = xr.DataTree.from_dict(groups)
    tree.to_zarr("a.zarr", zarr_format=version)
    assert ndc.json("x.sel(x=20)", "a.zarr:/g/v") == 2
    ndc.run("x", "a.zarr", "-o", "b.zarr")
    ndc.run("x * 2", "a.zarr:/g/v", "-o", "b.zarr:/g/w")
    assert sorted(zarr.open_group("b.zarr/g", mode="r")) == ["v", "w"]
    with xr.open_datatree("b.zarr") as copy:
        assert copy["g/w"].sel(x=20) == 4
    ndc.run("x.assign_coords(x=[30, 40])", "a.zarr:/g/v", "-o", "b.zarr:/g/u")
    assert ndc.array("x.coord(x.dims[0])", "b.zarr:/g/u").tolist() == [30, 40]


@VERSIONS
def test_a_save_through_a_link_updates_the_consolidated_metadata(ndc, version):
    xr.Dataset({"v": ("x", [1.0, 2])}).to_zarr("a.zarr", zarr_format=version, consolidated=True)
    os.symlink("a.zarr/v", "link")
    ndc.run("x", "link", "-o", "link", "--append")
    assert xr.load_dataset("a.zarr", consolidated=True).v.values.tolist() == [1, 2, 1, 2]
