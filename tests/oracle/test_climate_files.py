"""Files as climate models write them, and what CDO, NCO, netCDF4 and xarray make of the results."""

import json
import subprocess
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray as xr

LAT, LON = np.array([-45.0, 0, 45, 80]), np.array([0.0, 120, 240])


def write_model_output(path, rng, epoch, days, calendar="standard"):
    """With bounds, a scalar coordinate, a grid mapping, packing, and one cell that is missing."""
    with netCDF4.Dataset(path, "w") as file:
        file.setncatts({"title": "A model", "history": "made for a test"})
        file.createDimension("time", None)
        file.createDimension("bnds", 2)
        for name, values, units in [("lat", LAT, "degrees_north"), ("lon", LON, "degrees_east")]:
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name)[:] = values
            file.createVariable(f"{name}_bnds", "f8", (name, "bnds"))[:] = values[:, None] + [-5, 5]
            file[name].setncatts({"units": units, "bounds": f"{name}_bnds"})
        file.createVariable("time", "f8", "time")[:] = np.arange(days) + 0.5
        file["time"].setncatts(
            {"units": f"days since {epoch}", "calendar": calendar, "bounds": "time_bnds"}
        )
        file.createVariable("time_bnds", "f8", ("time", "bnds"))[:] = np.arange(days)[:, None] + [
            0,
            1,
        ]
        file.createVariable("height", "f8")[:] = 2
        file["height"].setncatts({"units": "m", "axis": "Z", "standard_name": "height"})
        file.createVariable("crs", "i4").grid_mapping_name = "latitude_longitude"
        tas = file.createVariable("tas", "i2", ("time", "lat", "lon"), fill_value=-32767)
        tas.setncatts({"scale_factor": 0.01, "add_offset": 280.0, "units": "K"})
        tas.setncatts({"coordinates": "height", "grid_mapping": "crs"})
        tas[:] = 280 + 5 * rng.standard_normal(tas.shape)
        tas[:, 1, 2] = np.ma.masked


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def values_from_cdo(path):
    text = output_of("cdo", "-s", "outputf,%.9g", "-setmisstoc,-999", "-selname,tas", path)
    values = np.array(text.split(), float).reshape(-1, len(LAT), len(LON))
    return np.where(values == -999, np.nan, values)


def assert_read_by_cdo_and_nco(path, want):
    stamps = output_of("cdo", "-s", "showtimestamp", path).split()
    assert stamps == list(want.time.dt.strftime("%Y-%m-%dT%H:%M:%S").values)
    lines = output_of("cdo", "-s", "griddes", "-selname,tas", path).splitlines()
    grid = {line.split()[0]: line.partition("=")[2].split() for line in lines}
    assert grid["gridtype"] == ["lonlat"]
    np.testing.assert_array_equal(np.array(grid["yvals"], float), LAT)
    assert grid["xsize"] == [str(len(LON))]
    assert "ybounds" in grid
    np.testing.assert_allclose(values_from_cdo(path), want.values, atol=1e-5)

    shown = output_of("ncks", "-C", "-H", "-v", "tas", "-s", "%.9g\n", path).split()
    values = np.array([np.nan if text == "_" else float(text) for text in shown])
    assert shown.count("_") == int(want.isnull().sum())
    np.testing.assert_allclose(values, want.values.ravel(), atol=1e-5)
    output_of(
        "ncks", "-O", "-d", "time,1992-02-01,1992-02-28 23:00", "-d", "lat,40.,50.", path, "cut.nc"
    )
    part = want.sel(time=slice("1992-02-01", "1992-02-28"), lat=[45])
    np.testing.assert_allclose(xr.load_dataset("cut.nc").tas, part)


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
def test_cdo_and_nco_read_monthly_means_and_anomalies(ndc, rng, calendar):
    write_model_output("era5.nc", rng, "1990-11-20", 900, calendar)
    x = xr.load_dataset("era5.nc")
    monthly = 'x.sel(time=slice("1991", "2020")).resample(time="MS").mean()'
    ndc.run("--strict", monthly, "era5.nc", "-o", "monthly.nc")
    assert_read_by_cdo_and_nco(
        "monthly.nc", x.tas.sel(time=slice("1991", "2020")).resample(time="MS").mean()
    )
    ndc.run(
        "--strict", 'g = x.tas.groupby("time.month"); g - g.mean()', "era5.nc", "-o", "anomaly.nc"
    )
    months = x.tas.groupby("time.month")
    assert_read_by_cdo_and_nco("anomaly.nc", months - months.mean())

    with netCDF4.Dataset("monthly.nc") as file:
        assert set(file.variables) == {*x.variables} - {"time_bnds"}
        assert "bounds" not in file["time"].ncattrs()
        assert (file["tas"].units, file["tas"].coordinates, file["tas"].grid_mapping) == (
            "K",
            "height",
            "crs",
        )
        assert file.history.splitlines() == [f"ndc '{monthly}' era5.nc", "made for a test"]
        assert file.dimensions["time"].isunlimited()
    anomaly = xr.load_dataset("anomaly.nc")
    assert (anomaly.title, anomaly.tas.units, anomaly.tas.grid_mapping) == ("A model", "K", "crs")
    np.testing.assert_array_equal(anomaly.time_bnds, x.time_bnds)


@pytest.mark.parametrize("calendar", ["gregorian", "julian", "365_day", "366_day", "360_day"])
def test_files_with_different_epochs_join(ndc, rng, calendar):
    for number, year in enumerate([2001, 1999, 2000]):
        write_model_output(f"tas_{number}.nc", rng, f"{year}-01-01", 360, calendar)
    ndc.run("--strict", 'open_mfdataset("tas_*.nc")', "-o", "all.nc")
    parts = [xr.load_dataset(f"tas_{number}.nc") for number in [1, 2, 0]]
    got = xr.load_dataset("all.nc")
    for name in ["time", "time_bnds", "tas"]:
        np.testing.assert_array_equal(got[name], np.concatenate([part[name] for part in parts]))
    assert (got.lat_bnds.dims, got.crs.dims, got.height.dims) == (("lat", "bnds"), (), ())
    assert len(set(output_of("cdo", "-s", "showyear", "all.nc").split())) == 3

    program = (
        'open_mfdataset("tas_*.nc").tas.weighted(cos(deg2rad(lat))).mean(("lat", "lon")).to_table()'
    )
    ndc.run("--strict", program, "lat=tas_0.nc:/lat", "-o", "series.csv")
    rows = [line.split(",") for line in Path("series.csv").read_text().splitlines()]
    assert rows[0] == ["time", "height", "tas"]
    assert rows[1][0] == "1999-01-01T12:00:00"
    want = got.tas.weighted(np.cos(np.deg2rad(got.lat))).mean(("lat", "lon"))
    np.testing.assert_allclose([float(row[2]) for row in rows[1:]], want)


@pytest.mark.parametrize(
    "program", ["x", "x.isel(time=slice(None))", "x.tas", "x.tas.assign_attrs(a=1)"]
)
def test_times_are_written_back_exactly(ndc, rng, program):
    write_model_output("in.nc", rng, "1850-1-1 0:0:0", 20, "noleap")
    ndc.run("--strict", program, "in.nc", "-o", "out.nc")
    with netCDF4.Dataset("in.nc") as before, netCDF4.Dataset("out.nc") as after:
        assert set(after.variables) == set(before.variables)
        assert (after.history == before.history) == (program in ["x", "x.tas"])
        for name in ["time", "time_bnds", "tas"]:
            assert after[name].dtype == before[name].dtype
            np.testing.assert_array_equal(after[name][:], before[name][:])
        assert after["time"].__dict__ == before["time"].__dict__


def test_coordinates_of_other_variables_are_not_replaced(ndc, rng):
    write_model_output("in.nc", rng, "2000-01-01", 5)
    before = xr.load_dataset("in.nc")
    done = ndc.run("x.tas.assign_coords(height=10.)", "in.nc", "-o", "in.nc:/high")
    assert b"in.nc:/height is there already with other values" in done.stderr
    ndc.run("--strict", "x.tas[0]", "in.nc", "-o", "in.nc:/first")
    after = xr.load_dataset("in.nc")
    xr.testing.assert_identical(after.tas, before.tas)
    np.testing.assert_array_equal(after["first"], before.tas[0])


@pytest.mark.parametrize(
    "program", ["x - 273.15", "x.where(x.lat > 0)", "x.tas.where(x.lat > 0)", "x * x.time.dt.day"]
)
def test_the_only_variable_keeps_its_name_and_bounds(ndc, rng, program):
    write_model_output("in.nc", rng, "2000-01-01", 5)
    ndc.run("--strict", program, "in.nc", "-o", "out.nc")
    assert set(xr.load_dataset("out.nc").variables) == set(xr.load_dataset("in.nc").variables)


@pytest.mark.parametrize("change", ["x.lon = x.lon - 180", "x.coords['lon'] = x.lon - 180"])
def test_a_coordinate_that_moves_loses_its_bounds(ndc, rng, change):
    write_model_output("in.nc", rng, "2000-01-01", 5)
    ndc.run("--strict", f"{change}; x", "in.nc", "-o", "out.nc")
    got = xr.load_dataset("out.nc")
    assert (list(got.lon), got.lon.attrs) == ([-180, -60, 60], {"units": "degrees_east"})
    assert set(got.variables) == set(xr.load_dataset("in.nc").variables) - {"lon_bnds"}


@pytest.mark.parametrize("steps", ["{}", "{}.tas", "{}.tas[0]"])
def test_appending_keeps_coordinates_and_bounds(ndc, rng, steps):
    for year in [2000, 2001]:
        write_model_output(f"{year}.nc", rng, f"{year}-01-01", 1)
        ndc.run("--strict", steps.format("x"), f"{year}.nc", "-o", "all.nc", "--append")
    got, last = xr.load_dataset("all.nc"), xr.load_dataset("2001.nc")
    xr.testing.assert_equal(got.isel(time=[1]), last)
    assert got.encoding["unlimited_dims"] == {"time"}
    assert "bounds" in ndc.error(
        "x.tas.resample(time='YE').mean()", "2001.nc", "-o", "all.nc", "--append"
    )


def test_variables_are_appended_one_by_one_under_the_same_bounds(ndc, rng):
    for year in [2000, 2001]:
        write_model_output(f"{year}.nc", rng, f"{year}-01-01", 2)
        for name in ["a", "b"]:
            ndc.run("--strict", "x.tas", f"{year}.nc", "-o", f"all.nc:/{name}", "--append")
    got = xr.load_dataset("all.nc")
    xr.testing.assert_equal(got.a, got.b)
    np.testing.assert_array_equal(got.time_bnds[2:], xr.load_dataset("2001.nc").time_bnds)


@pytest.mark.parametrize("part", ["x", "x.tas"])
def test_a_new_result_replaces_the_bounds_of_the_last(ndc, rng, part):
    write_model_output("in.nc", rng, "2000-01-01", 70)
    ndc.run(f"{part}.sel(time='2000-02')", "in.nc", "-o", "out.nc")
    ndc.run("--strict", f"{part}.resample(time='MS').mean()", "in.nc", "-o", "out.nc")
    got = xr.load_dataset("out.nc")
    assert (got.tas.sizes["time"], "time_bnds" in got) == (3, False)


@pytest.mark.parametrize("part", ["x", "x.tas"])
def test_a_file_of_only_coordinates_keeps_them(ndc, rng, part):
    write_model_output("in.nc", rng, "2000-01-01", 5)
    grid = xr.load_dataset("in.nc")[["lat_bnds"]].drop_vars("height")
    grid.to_netcdf("grid.nc", unlimited_dims=[])
    program = f"{part}.isel(lat=[0, 1]).drop_vars('lat_bnds')"
    ndc.run(program, "in.nc", "-o", "grid.nc", status=[0, 2])
    after = xr.load_dataset("grid.nc")
    xr.testing.assert_equal(after.lat_bnds.variable, grid.lat_bnds.variable)
    xr.testing.assert_equal(after.lat.variable, grid.lat.variable)


def test_an_encoding_rounds_no_long_integer(ndc):
    program = "save('a.nc', named([2**53 + 1], 't'), encoding=dict(dtype=uint64))"
    assert "would round" in ndc.error(program)


def test_a_dataset_joins_a_file_on_the_same_grid(ndc, rng):
    write_model_output("in.nc", rng, "2000-01-01", 5)
    before = xr.load_dataset("in.nc")
    ndc.run("x.rename(tas='other').to_netcdf('in.nc', mode='a')", "in.nc")
    after = xr.load_dataset("in.nc")
    xr.testing.assert_identical(after.other.rename("tas"), before.tas)
    xr.testing.assert_equal(after.drop_vars("other"), before)


def test_encoding_packs(ndc, rng):
    write_model_output("in.nc", rng, "2000-01-01", 5)
    packing = (
        "dtype=int8, scale_factor=0.5, add_offset=280, _FillValue=-128, zlib=True, complevel=3"
    )
    times = "dtype=int32, units='hours since 1999-12-31'"
    ndc.run(
        "--strict",
        f"save('out.nc', x, encoding=dict(tas=dict({packing}), time=dict({times})))",
        "in.nc",
    )
    before, after = xr.load_dataset("in.nc"), xr.load_dataset("out.nc")
    np.testing.assert_allclose(after.tas, before.tas, atol=0.2501)
    for name in ["time", "time_bnds"]:
        np.testing.assert_array_equal(after[name], before[name])
    with netCDF4.Dataset("out.nc") as file:
        assert (file["tas"].dtype, file["tas"].filters()["complevel"]) == (np.int8, 3)
        assert list(file["time"][:2]) == [36, 60]
        assert list(file["time_bnds"][0]) == [24, 48]
    for too_narrow in ["dtype=int8, _FillValue=0", "dtype=int16"]:
        assert "error" in ndc.error(f"save('bad.nc', x.tas, encoding=dict({too_narrow}))", "in.nc")
        assert not Path("bad.nc").exists()


def test_nco_averages_over_gaps_that_have_a_fill_value(ndc, rng):
    write_model_output("in.nc", rng, "2000-01-01", 5)
    ndc.run("save('out.nc', x.tas * 2, encoding=dict(_FillValue=1e20))", "in.nc")
    output_of("ncwa", "-a", "lat,lon", "-v", "tas", "out.nc", "nco.nc")
    want = 2 * xr.load_dataset("in.nc").tas.mean(["lat", "lon"])
    np.testing.assert_allclose(xr.load_dataset("nco.nc").tas, want)


def test_info_is_short_and_json_has_everything(ndc, rng):
    write_model_output("in.nc", rng, "2000-01-01", 5, "360_day")
    short = ndc.run("info", "in.nc").stdout.decode()
    assert "2000-01-01T12:00:00 to 2000-01-05T12:00:00" in short
    assert not any(word in short for word in ["_Netcdf4", "CLASS", "_NCProperties", "_FillValue"])
    assert b"_FillValue" in ndc.run("info", "-v", "in.nc").stdout
    members = json.loads(ndc.run("info", "in.nc", "--format", "json").stdout)
    assert any("scale_factor" in member["attributes"] for member in members)
