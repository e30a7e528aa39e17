"""Classic netCDF files that netCDF-C and SciPy write, and what those make of ndc's changes."""

import os
import subprocess
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray as xr
from conftest import assert_same, climate, sample

FORMATS = pytest.mark.parametrize(
    "form", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"]
)


def raw_variables(path):
    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        return file.data_model, {name: variable[...] for name, variable in file.variables.items()}


@FORMATS
@pytest.mark.parametrize("records", [0, 1, 6])
def test_records_of_every_dtype(ndc, rng, form, records):
    every = ["i1", "i2", "i4", "f4", "f8"] + ["u1", "u2", "u4", "i8", "u8"] * form.endswith("DATA")
    for dtypes in [["i1"], ["i2"], every]:
        with netCDF4.Dataset("a.nc", "w", format=form) as file:
            file.createDimension("time", None)
            file.createDimension("n", 3)
            file.createVariable("one", "f8")[...] = 2.5
            file.createVariable("fixed", "i1", "n")[:] = [1, 2, 3]
            for dtype in dtypes:
                variable = file.createVariable(dtype, dtype, ("time", "n"))
                variable[:] = sample(rng, dtype, (records, 3))
                variable.setncatts({"pair": np.array([1, 2], dtype), "note": "é"})
        _, want = raw_variables("a.nc")
        for name, values in want.items():
            assert_same(ndc.array("x", f"a.nc:/{name}", "--raw"), values)
        assert_same(ndc.array("x[::-2, 1:]", f"a.nc:/{dtype}", "--raw"), want[dtype][::-2, 1:])
        ndc.run("x.fixed + x.fixed", "a.nc", "-o", "a.nc:/twice")
        kept, got = raw_variables("a.nc")
        assert kept == form
        for name, values in (want | {"twice": want["fixed"] * 2}).items():
            assert_same(got[name], values)


@pytest.mark.parametrize("engine", ["netcdf4", "scipy"])
def test_decoding_is_that_of_netcdf_4(ndc, rng, engine):
    want = climate(rng)
    encoding = {"t": {"dtype": "i2", "scale_factor": 0.25, "add_offset": 270.0, "_FillValue": -99}}
    want.to_netcdf("a.nc", format="NETCDF3_64BIT", engine=engine, encoding=encoding)
    ndc.run("x", "a.nc", "-o", "four.nc")
    assert raw_variables("four.nc")[0] == "NETCDF4"
    xr.testing.assert_identical(xr.load_dataset("four.nc"), xr.load_dataset("a.nc"))
    assert xr.load_dataset("four.nc").t.encoding["dtype"] == "i2"
    ndc.run("diff", "a.nc", "four.nc")


@FORMATS
def test_saving_and_appending_keep_the_format(ndc, rng, form):
    whole = climate(rng)
    whole.isel(time=slice(3)).to_netcdf("four.nc", unlimited_dims=["time"])
    whole.isel(time=slice(3, None)).to_netcdf("more.nc")
    with netCDF4.Dataset("a.nc", "w", format=form):
        pass
    ndc.run("x", "four.nc", "-o", "a.nc")
    ndc.run("x", "more.nc", "--append", "-o", "a.nc")
    ndc.run("x.t.mean('time')", "a.nc", "-o", "a.nc:/average")
    got = xr.load_dataset("a.nc")
    xr.testing.assert_allclose(got.average, whole.t.mean("time"))
    xr.testing.assert_equal(got.drop_vars("average"), whole)
    assert got.encoding["unlimited_dims"] == {"time"}
    subprocess.run(["ncks", "-O", "a.nc", "checked.nc"], check=True)
    ndc.run("x[['p']]", "more.nc", "--replace", "-o", "a.nc")
    xr.testing.assert_equal(xr.load_dataset("a.nc"), xr.load_dataset("more.nc")[["p"]])
    assert raw_variables("a.nc")[0] == form


def test_what_the_format_cannot_hold_changes_nothing(ndc, rng):
    climate(rng).to_netcdf("a.nc", format="NETCDF3_CLASSIC", unlimited_dims=["time"])
    before = Path("a.nc").read_bytes()
    assert "groups" in ndc.error("1.5", "-o", "a.nc:/g/n")
    assert "compression" in ndc.error("ones(3)", "-o", "a.nc:/n", "--compress", "gzip")
    assert "int64" in ndc.error("arange(3) + 2**40", "-o", "a.nc:/n")
    assert "time" in ndc.error("x.t[:2]", "a.nc", "--append", "-o", "a.nc:/t")
    assert Path("a.nc").read_bytes() == before and os.listdir() == ["a.nc"]


def test_a_truncated_file_gives_no_zeros(ndc, rng):
    climate(rng).to_netcdf("a.nc", format="NETCDF3_CLASSIC", unlimited_dims=["time"])
    os.truncate("a.nc", os.path.getsize("a.nc") - 90)
    assert "truncated" in ndc.error("sum(x.t)", "a.nc")
    assert "truncated" in ndc.error("x", "a.nc", "-o", "b.nc")
    os.truncate("a.nc", 100)
    assert "truncated" in ndc.error("info", "a.nc")
