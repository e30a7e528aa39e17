"""Numbers keep what their files say that they mean, or else ndc says so."""

import re
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import tifffile
import xarray as xr
from astropy.io import fits
from astropy.table import Table


def write_enum(name, which):
    labels = [{"clear": 0, "cloud": 1}, {"clear": 1, "cloud": 0}][which]
    with netCDF4.Dataset(name, "w") as file:
        file.createDimension("t", None)
        file.createVariable("v", file.createEnumType("u1", "sky", labels), "t")[:] = np.uint8(
            [0, 1]
        )


def write_flags(name, which):
    attributes = {"flag_values": np.int8([0, 1]), "flag_meanings": ["land sea", "sea land"][which]}
    xr.Dataset({"v": ("t", np.int8([0, 1]), attributes)}).to_netcdf(name, unlimited_dims="t")


def write_units(name, which):
    fits.writeto(name, np.ones((2, 2), "f4"), fits.Header({"BUNIT": ["Jy", "mJy"][which]}))


def write_nodata(name, which):
    tag = (42113, "s", 0, ["-9999", "-1"][which])
    tifffile.imwrite(name, np.ones((2, 2), "i2"), extratags=[tag], metadata=None)


def write_calibration(name, which):
    calibration = {"axes": "ZYX", "cf": 0, "c0": 0, "c1": 1 + which}
    tifffile.imwrite(name, np.ones((2, 4, 6), "u2"), imagej=True, metadata=calibration)


def write_scales(name, which):
    item = '<Item name="SCALE" sample="{}" role="scale">{}</Item>'
    items = "".join(item.format(band, 10**band + which) for band in range(3))
    tag = (42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>")
    form = {"planarconfig": "separate", "photometric": "minisblack", "metadata": None}
    tifffile.imwrite(name, np.ones((3, 4, 6), "i2"), extratags=[tag], **form)


@pytest.mark.parametrize(
    "write, ending, word",
    [
        (write_enum, "nc", "enum"),
        (write_flags, "nc", "flag_meanings"),
        (write_units, "fits", "mJy"),
        (write_nodata, "tif", "GDAL_NODATA"),
        (write_calibration, "tif", "c1"),
        (write_scales, "tif", "GDAL_METADATA"),
    ],
)
def test_the_same_numbers_with_other_meanings(ndc, write, ending, word):
    first, second, twin = (f"{stem}.{ending}" for stem in "abc")
    for name, which in [(first, 0), (second, 1), (twin, 0)]:
        write(name, which)
    before = Path(first).read_bytes()
    assert word in ndc.error("x", second, "-o", first, "--append")
    assert Path(first).read_bytes() == before
    assert word in ndc.run("diff", first, second, status=1).stdout.decode()
    assert word in ndc.error("concatenate([x, y])", first, second, "--strict")
    assert word in ndc.error("x", f"[ab].{ending}", "--strict")
    ndc.run("x", twin, "-o", first, "--append", "--strict")


def test_another_spelling_of_a_code_is_no_conflict(ndc):
    for name, nodata in {"a.tif": "-9999", "b.tif": "-9999.0"}.items():
        tifffile.imwrite(name, np.ones((2, 2), "i2"), extratags=[(42113, "s", 0, nodata)])
        ndc.run("x", name, "-o", "all.tif", "--append")
        ndc.run("x", name, "-o", "all.npy", "--append")
    assert tifffile.imread("all.tif").size == np.load("all.npy").size == 8


@pytest.mark.parametrize("index, want", [("2", {0: 100}), ("::-2", {0: 100, 1: 1}), ("[1, 0]", {})])
def test_a_band_keeps_its_own_scale(ndc, index, want):
    write_scales("a.tif", 0)
    ndc.run(f"x[{index}]", "a.tif", "-o", "b.tif")
    with tifffile.TiffFile("b.tif") as file:
        xml = file.pages[0].tags.valueof("GDAL_METADATA")
    assert {int(band): int(scale) for band, scale in re.findall(r'"(\d)"[^>]*>(\d+)', xml)} == want


def test_a_column_keeps_its_enum(ndc):
    labels = {"OK": 0, "BAD": 1}
    with h5py.File("a.h5", "w") as file:
        file["t"] = np.array([(1, 2.0)], [("s", h5py.enum_dtype(labels, "i1")), ("v", "f8")])
    ndc.run("x", "a.h5", "-o", "b.h5")
    ndc.run("x", "a.h5:/t", "-o", "b.h5:/t", "--append")
    with h5py.File("b.h5") as file:
        assert h5py.check_enum_dtype(file["t"].dtype["s"]) == labels
        assert file["t"]["s"].tolist() == [1, 1]
    ndc.run("x", "a.h5", "-o", "b.nc")
    with netCDF4.Dataset("b.nc") as file:
        assert file["t"][:]["s"].tolist() == [1]


def test_a_fill_value_from_json_gets_the_stored_dtype(ndc):
    packing = {"dtype": "i2", "_FillValue": -99, "scale_factor": 0.5}
    xr.Dataset({"v": ("t", [1, np.nan])}).to_zarr("a.zarr", zarr_format=3, encoding={"v": packing})
    ndc.run("x", "a.zarr", "-o", "a.nc")
    with netCDF4.Dataset("a.nc") as file:
        assert file["v"]._FillValue.dtype == np.int16
        assert file["v"][:].tolist() == [1, None]


def test_rows_with_a_gap_value_that_the_file_lacks_are_refused(ndc):
    tifffile.imwrite("a.tif", np.ones((2, 2, 6), "i2"), imagej=True, metadata={"axes": "ZYX"})
    write_nodata("b.tif", 0)
    ndc.run("x[0, :, :2]", "a.tif", "-o", "a.h5:/v", "--append")
    assert "GDAL_NODATA" in ndc.error("x", "b.tif", "-o", "a.h5:/v", "--append")
    Table({"n": [1, 2]}).write("a.fits")
    Table({"n": np.ma.array([1, 2], mask=[0, 1])}).write("b.fits")
    assert "TNULL" in ndc.error("x", "b.fits:1", "-o", "a.fits:1", "--append")
    assert Table.read("a.fits")["n"].tolist() == [1, 2]


def test_planes_of_another_pixel_size_give_a_warning(ndc):
    for name, size in [("a.tif", 1), ("b.tif", 2)]:
        details = {"imagej": True, "metadata": {"axes": "ZYX", "unit": "um"}}
        tifffile.imwrite(name, np.ones((2, 4, 6), "u2"), resolution=(size, size), **details)
    assert b"pixel_size_x" in ndc.run("x", "b.tif", "-o", "a.tif", "--append").stderr
    assert not ndc.run("x", "b.tif", "-o", "b.tif", "--append").stderr


@pytest.mark.parametrize("name", ["a.h5", "a.fits", "a.csv"])
def test_gaps_in_text_are_kept(ndc, name):
    Path("in.csv").write_text("s,n\nab,1\n,2\n")
    ndc.run("x", "in.csv", "-o", name, "--strict")
    member = {"a.h5": ":/data", "a.fits": ":1"}.get(name, "")
    assert ndc.json("isnull(x.s)", name + member) == [False, True]


def test_h5py_reads_a_gap_in_text_as_empty_and_an_empty_string_is_no_gap(ndc):
    ndc.run("s = named(array(['a', 'b', '']), 'n'); s.where(s != 'b')", "-o", "a.h5:/s")
    with h5py.File("a.h5") as file:
        assert file["s"][:].tolist() == [b"a", b"", b""]
    assert ndc.json("isnull(x)", "a.h5:/s") == [False, True, False]


@pytest.mark.parametrize("name", ["a.npy", "a.nc", "a.zarr", "a.mat"])
def test_gaps_in_text_that_cannot_be_kept_give_a_warning(ndc, name):
    program = "s = named(array(['a', 'b', '']), 'n'); s.where(s != '{}')"
    assert b"gaps in text" not in ndc.run(program.format("c"), "-o", name).stderr
    assert b"gaps in text" in ndc.run(program.format("b"), "-o", name, "--replace").stderr
