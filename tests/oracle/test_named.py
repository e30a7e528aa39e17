"""Named dimensions, beside xarray."""

from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from conftest import assert_same

LENGTHS = {"time": 6, "lat": 4, "lon": 4, "level": 1}
ENGINES = ["netcdf4", "h5netcdf"]


def named(rng, dims):
    coords = {name: np.arange(LENGTHS[name]) * 2.5 + len(name) for name in dims if name != "lon"}
    return xr.DataArray(rng.normal(size=[LENGTHS[name] for name in dims]), coords, dims)


def some_dims(rng):
    return [str(name) for name in rng.permutation(list(LENGTHS))[: rng.integers(1, 5)]]


def assert_identical(got, want):
    assert got.dims == want.dims
    assert got.dtype == want.dtype
    np.testing.assert_allclose(got.values, want.values, rtol=1e-9, atol=1e-12)
    assert set(got.indexes) == set(want.indexes)
    for name in want.indexes:
        assert_same(got[name].values, want[name].values)


def random_step(rng, text, x, inputs):
    """One more operation, as ndc's text and as xarray's result."""
    dim = str(rng.choice(x.dims))
    length = x.sizes[dim]
    match rng.integers(13):
        case 0 | 1:
            name = str(rng.choice(list(inputs)))
            other = inputs[name]
            shared = set(x.dims) & set(other.dims)
            if any(not x[d].equals(other[d]) or x.sizes[d] != other.sizes[d] for d in shared):
                return f"cos({text})", np.cos(x)
            result = x * other - 1
            # Unlike xarray, ndc keeps the order of an operand that has all the names.
            if set(x.dims) < set(other.dims):
                result = result.transpose(*other.dims)
            return f"({text} * {name} - 1)", result
        case 2:
            order = [str(name) for name in rng.permutation(x.dims)]
            return f"transpose({text}, {order})", x.transpose(*order)
        case 3:
            start, step = int(rng.integers(length)), int(rng.choice([1, 2, -1]))
            return f"{text}[{dim}={start}::{step}]", x.isel({dim: slice(start, None, step)})
        case 4:
            picks = rng.permutation(length)[: max(1, length - 1)].tolist()
            return f"{text}[{dim}={picks}]", x.isel({dim: picks})
        case 5 if x.ndim > 1:
            return f"{text}[{dim}=-1]", x.isel({dim: -1}, drop=True)
        case 6 | 7 if x.ndim > 1:
            how = str(rng.choice(["sum", "mean", "max", "std", "median", "prod"]))
            return f"{how}({text}, axis='{dim}')", getattr(x, how)(dim)
        case 8:
            return f"cumsum({text}, '{dim}')", x.cumsum(dim)
        case 9 if length > 1:
            parts = [x.isel({dim: slice(1, None)}), x.isel({dim: slice(1)})]
            return f"rotated({text}, '{dim}')", xr.concat(parts, dim)
        case 10:
            return f"flip({text}, '{dim}')", x.isel({dim: slice(None, None, -1)})
        case 11:
            return f"centred({text}, '{dim}')", x - x.mean(dim)
    return f"({text}).T", x.T


HELPERS = """
def centred(x, dim) = x - x.mean(dim)
def rotated(x, dim) = concatenate([x[dict([(dim, slice(1, None))])], take(x, [0], dim).T], dim)
"""


@pytest.mark.parametrize("seed", range(10))
def test_random_programs(ndc, seed):
    rng = np.random.default_rng(seed)
    inputs = {name: named(rng, some_dims(rng)) for name in "abc"}
    xr.Dataset(inputs).to_netcdf("in.nc")
    lines, wanted = [HELPERS, "a, b, c = x.a, x.b, x.c"], []
    for number in range(15):
        text, want = "a", inputs["a"]
        for _ in range(rng.integers(1, 6)):
            text, want = random_step(rng, text, want, inputs)
        lines.append(f"save('out{number}.nc:/r', {text})")
        wanted.append((text, want))
    ndc.run("\n".join(lines), "in.nc")
    for number, (text, want) in enumerate(wanted):
        print(text)
        assert_identical(xr.load_dataset(f"out{number}.nc")["r"], want)


def test_monthly_anomaly_of_a_packed_variable(ndc, rng):
    days = np.arange("2001-01-01", "2004-01-01", 5, "datetime64[D]").astype("datetime64[ns]")
    coords = {"time": days, "lat": [-30.0, 0.0, 30.0], "lon": [0.0, 90.0]}
    t = xr.DataArray(280 + 10 * rng.random((len(days), 3, 2)), coords, list(coords))
    t[:, 0, 0] = np.nan
    packing = {"dtype": "int16", "scale_factor": 0.01, "add_offset": 280.0, "_FillValue": -32767}
    xr.Dataset({"t": t, "month": t.time.dt.month}).to_netcdf("in.nc", encoding={"t": packing})
    program = "x.t - groupby(x.t, x.month, 'mean', axis='time')[time=x.month - 1]"
    ndc.run("--strict", program, "in.nc", "-o", "out.nc:/anomaly")
    months = xr.load_dataset("in.nc").t.groupby("time.month")
    assert_identical(xr.load_dataset("out.nc").anomaly, months - months.mean())


def test_the_example_prints_xarrays_anomalies():
    examples = Path(__file__).parents[2] / "examples"
    sst = xr.load_dataset(examples / "sst.nc").sst
    months = sst.groupby("time.month")
    series = (months - months.mean()).weighted(np.cos(np.deg2rad(sst.lat))).mean(["lat", "lon"])
    printed = (examples / "monthly_anomaly.out").read_text().splitlines()[-3:]
    want = series.resample(time="YS").mean()
    np.testing.assert_allclose([float(line.split()[1]) for line in printed], want, atol=5e-4)


@pytest.mark.parametrize("engine", ENGINES)
def test_names_show_in_h5py_and_xarray(ndc, engine):
    make = "named(ones((2, 3, 4)), ('site', 'λ', None), site=['north', 'south'], λ=[0.4, 0.5, 0.6])"
    ndc.run("--strict", make, "-o", "out.h5:/v")
    with h5py.File("out.h5") as file:
        assert [dim.label for dim in file["v"].dims] == ["site", "λ", ""]
        assert_same(file["v"].dims[1][0][:], [0.4, 0.5, 0.6])
    v = xr.load_dataset("out.h5", engine=engine).v
    assert v.dims[:2] == ("site", "λ")
    assert list(v.site.values) == ["north", "south"]
    assert ndc.json("x.dim_names", "out.h5") == ["site", "λ", ""]


def test_labels_and_scales_from_h5py(ndc):
    with h5py.File("in.h5", "w") as file:
        v = file.create_dataset("v", data=np.arange(6).reshape(2, 3))
        v.dims[0].label = "row"
        file["scales/energy"] = [1.5, 2.5, 3.5]
        file["scales/energy"].make_scale("E")
        v.dims[1].attach_scale(file["scales/energy"])
    assert ndc.json("x.dim_names, x[energy=1:].coord('energy')", "in.h5") == [
        ["row", "energy"],
        [2.5, 3.5],
    ]
    assert ndc.json("x.dim_names", "in.h5:/v", "--raw") == []
    ndc.run("x", "in.h5", "-o", "copy.h5")
    ndc.run("diff", "in.h5", "copy.h5")
    with h5py.File("copy.h5") as file:
        assert file["v"].dims[1]["E"] == file["scales/energy"]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_copied_file_keeps_its_dimensions(ndc, rng, engine):
    data = xr.Dataset({"u": named(rng, ["time", "lat", "lon"]), "v": named(rng, ["lon", "lat"])})
    data.lat.attrs["units"] = "degrees_north"
    data.to_netcdf("in.nc", unlimited_dims=["time"])
    for _ in range(2):
        ndc.run("--strict", "x", "in.nc", "-o", "out.nc")
        got = xr.load_dataset("out.nc", engine=engine)
        xr.testing.assert_equal(got, data)
        assert got.lat.attrs == data.lat.attrs
    # xarray takes the labels for any attribute, and so writes them out of date.
    got.transpose().to_netcdf("again.nc", engine=engine)
    assert ndc.json("x.u.dim_names", "again.nc") == list(got.transpose().u.dims)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("flags", [[], ["--in-place"]])
def test_saving_beside_the_input(ndc, rng, engine, flags):
    u = named(rng, ["time", "lat", "lon"])
    u.to_dataset(name="u").to_netcdf("a.nc", unlimited_dims=["time"])
    ndc.run("--strict", "x.u * 2", "a.nc", "-o", "a.nc:/twice", *flags)
    ndc.run("--strict", "x.u.mean('time')", "a.nc", "-o", "a.nc:/twice", *flags)
    assert "lat_1" in ndc.run("x.u[lat=1:]", "a.nc", "-o", "a.nc:/part", *flags).stderr.decode()
    got = xr.load_dataset("a.nc", engine=engine)
    assert_identical(got.u, u)
    assert_identical(got.twice, u.mean("time"))
    assert_identical(got.part, u[:, 1:].rename(lat="lat_1"))


def test_a_replaced_array_takes_its_coordinates_along(ndc, rng):
    u = named(rng, ["time", "lon"])
    u.to_dataset(name="u").to_netcdf("in.nc")
    for stop in [3, 5, 2]:
        ndc.run("--strict", f"x[time=:{stop}, lon=:{stop}]", "in.nc", "-o", "out.nc:/u")
        assert_identical(xr.load_dataset("out.nc").u, u[:stop, :stop])


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("start", ["appended", "saved", "unlimited", "fixed"])
def test_appending_extends_the_coordinates(ndc, rng, engine, start):
    u = named(rng, ["time", "lat", "lon"])
    u.to_dataset(name="u").to_netcdf("in.nc")
    if start in ["appended", "saved"]:
        ndc.run("x[:2]", "in.nc", "-o", "out.nc:/u", *["--append"] * (start == "appended"))
    else:
        unlimited = ["time"] * (start == "unlimited")
        u[:2].to_dataset(name="u").to_netcdf("out.nc", unlimited_dims=unlimited)
    for rows in ["2:3", "3:"]:
        ndc.run("--strict", f"x[{rows}]", "in.nc", "-o", "out.nc:/u", "--append")
    assert_identical(xr.load_dataset("out.nc", engine=engine).u, u)
    assert "cannot append dimensions" in ndc.error(
        "x.transpose(0, 2, 1)", "in.nc", "-o", "out.nc:/u", "--append"
    )


def dated(start):
    times = np.datetime64(start, "ns") + np.arange(2) * np.timedelta64(1, "D")
    return xr.Dataset({"t": (["time", "lat"], np.eye(2))}, {"time": times, "lat": [-30.0, 30]})


def test_times_in_other_units_are_never_mixed(ndc):
    early, late = dated("2000-01-01"), dated("2001-06-01")
    early.to_netcdf("a.nc", unlimited_dims=["time"])
    late.to_netcdf("b.nc")
    assert "along 'time'" in ndc.error("--strict", "x[1]", "x=[ab].nc:/t")
    assert "no coordinates" in ndc.error(
        "--strict", "x.t.isel(time=0, drop=True)", "a.nc", "-o", "a.nc:/t", "--append"
    )
    ndc.run("x.t", "b.nc", "-o", "a.nc:/later")
    got = xr.load_dataset("a.nc")
    assert_identical(got.t, early.t)
    assert_identical(got.later, late.t.rename(time="time_1"))
    early.to_netcdf("a.nc", unlimited_dims=["time"])
    ndc.run("--strict", "x.t", "b.nc", "-o", "a.nc:/t", "--append")
    assert_identical(xr.load_dataset("a.nc").t, xr.concat([early.t, late.t], "time"))


def test_a_whole_file_is_appended_along_its_first_axis(ndc):
    first, second = dated("2000-01-01"), dated("2000-01-03")
    first.to_netcdf("a.nc", unlimited_dims=["time"])
    second.to_netcdf("b.nc", encoding={"time": {"units": "days since 2000-01-01 00:00:00"}})
    with h5py.File("a.nc") as old, h5py.File("b.nc", "r+") as new:
        new["time"].attrs["units"] = old["time"].attrs["units"]
    ndc.run("--strict", "x", "b.nc", "-o", "a.nc", "--append")
    assert_identical(xr.load_dataset("a.nc").t, xr.concat([first.t, second.t], "time"))


def test_netcdf_can_add_to_a_file_that_ndc_started(ndc):
    ndc.run("named([1.0, 2], 'lat', lat=[-30.0, 30])", "-o", "a.nc:/t")
    xr.Dataset({"z": ("lat", [3.0, 4])}).to_netcdf("a.nc", mode="a")
    assert ndc.json("x.t + x.z, x.z.coord('lat')", "a.nc") == [[4, 6], [-30, 30]]


def test_a_copy_keeps_a_dimension_that_comes_twice(ndc):
    with netCDF4.Dataset("a.nc", "w") as file:
        file.createDimension("n", 2)
        file.createVariable("cov", "f8", ("n", "n"))[:] = [[1, 2], [3, 4]]
    assert ndc.json("x.cov + x.cov.T", "a.nc", "--strict") == [[2, 5], [5, 8]]
    ndc.run("x", "a.nc", "-o", "b.nc")
    with netCDF4.Dataset("b.nc") as file:
        assert file["cov"].dimensions == ("n", "n")


def test_named_indexers_pick_points(ndc, rng):
    u = named(rng, ["time", "lat", "lon"])
    sites = xr.DataArray([3, 0, 2], dims="site")
    xr.Dataset({"u": u, "sites": sites}).to_netcdf("in.nc")
    cases = {
        "lat=x.sites, lon=3 - x.sites": u.isel(lat=sites, lon=3 - sites),
        "time=[4, 1], lon=x.sites": u.isel(time=[4, 1], lon=sites),
        "lon=x.u.argmax('lon')": u.max("lon"),
    }
    for number, (index, want) in enumerate(cases.items()):
        ndc.run("--strict", f"x.u[{index}]", "in.nc", "-o", f"{number}.nc:/r")
        assert_identical(xr.load_dataset(f"{number}.nc").r.transpose(*want.dims), want)


def random_view(rng, text, x):
    match rng.integers(5):
        case 0:
            order = rng.permutation(x.ndim).tolist()
            return f"{text}.transpose({order})", x.transpose(order)
        case 1:
            shape = [1] * int(rng.integers(1, 4))
            for factor in [2, 2, 2, 2, 3, 3, 5]:
                if x.size % (np.prod(shape) * factor) == 0:
                    shape[rng.integers(len(shape))] *= factor
            shape[0] *= x.size // int(np.prod(shape))
            return f"{text}.reshape({shape})", x.reshape(shape)
    items = [str(rng.choice([":", "::-1", "::2", "-1:", ":1", "None, :"])) for _ in x.shape]
    return f"{text}[{', '.join(items)}]", eval(f"x[{', '.join(items)}]")


@pytest.mark.parametrize("order", ["C", "F"])
def test_strides_of_random_views(ndc, rng, order):
    stored = np.zeros((4, 6, 5), "f4", order)
    np.save("x.npy", stored)
    views = []
    for _ in range(200):
        text, x = "x", stored
        for _ in range(rng.integers(4)):
            text, x = random_view(rng, text, x)
        views.append((text, x))
    listed = ", ".join(text for text, _ in views)
    got = ndc.json(f"[(v.strides, v.is_contiguous, v.is_mutable) for v in ({listed})]", "x.npy")
    for (text, x), facts in zip(views, got, strict=True):
        is_mutable = not np.shares_memory(x, stored)
        assert facts == [list(x.strides), x.flags.c_contiguous, is_mutable], text
