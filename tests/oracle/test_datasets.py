"""The same programs through ndc and xarray, from netCDF to netCDF."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

pytestmark = pytest.mark.filterwarnings("ignore")
xr.set_options(use_bottleneck=True)

PROGRAMS = [
    line
    for line in (Path(__file__).parent / "dataset_programs.txt").read_text().splitlines()
    if line and not line.startswith("#")
]


def climate(rng, calendar, start="2000-01-01", periods=400, freq="D"):
    time = xr.date_range(
        start, periods=periods, freq=freq, calendar=calendar, use_cftime=calendar != "standard"
    )
    tas = 285 + 5 * rng.standard_normal((periods, 5, 6), "f4")
    tas[rng.random(tas.shape) < 0.05] = np.nan
    axes = ("time", "lat", "lon")
    variables = {
        "tas": (axes, tas, {"units": "K"}),
        "pr": (axes, rng.random(tas.shape), {"units": "mm"}),
        "n": (axes, rng.integers(-9, 9, tas.shape, "i2")),
        "land": (axes[1:], rng.random((5, 6)) < 0.5),
    }
    coordinates = {
        "time": time,
        "lat": ("lat", np.linspace(-60, 60, 5), {"units": "degrees_north"}),
        "lon": np.arange(0.0, 360, 60),
        "area": (axes[1:], 1 + rng.random((5, 6))),
    }
    return xr.Dataset(variables, coordinates)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    rng = np.random.default_rng(7)
    ds = climate(rng, "standard")
    files = {
        "ds": ds,
        "hourly": climate(rng, "standard", "1999-12-30T03:00", 120, "5h"),
        "holes": ds.isel(time=np.r_[0:40, 130:150, 300:400:9]),
        "flipped": ds.isel(lat=slice(None, None, -1)),
        "early": ds.isel(time=slice(0, 150)),
        "late": ds.isel(time=slice(150, None)),
        "sites": xr.Dataset(
            {"y": ("site", [-50.0, 3, 41]), "x": ("site", [10.0, 200, 290])},
            {"site": ["a", "b", "c"]},
        ),
    }
    for name in ["noleap", "all_leap", "julian"]:
        files[name] = climate(rng, name, "1899-11-20")
    files["d360"] = climate(rng, "360_day")
    folder = tmp_path_factory.mktemp("datasets")
    for name, dataset in files.items():
        dataset.to_netcdf(folder / f"{name}.nc")
    return {name: folder / f"{name}.nc" for name in files}


def assert_alike(got, want):
    assert set(got.dims) == set(want.dims)
    got = got.transpose(*want.dims)
    for name in set(want.dims) & set(want.coords):
        np.testing.assert_array_equal(got[name].values, want[name].values)
    assert {name for name in want.coords if want[name].ndim > 0} <= set(got.coords)
    if want.dtype.kind != "f":
        return np.testing.assert_array_equal(got.values, want.values)
    tolerance = 2e-4 if want.dtype == "f4" or want.name == "tas" else 1e-9
    np.testing.assert_allclose(got.values, want.values, rtol=tolerance, atol=tolerance)
    return None


@pytest.mark.parametrize("grouped", ['resample(time="MS")', 'groupby("time.month")'])
@pytest.mark.parametrize("reduction", ["mean()", "median()", "first()", 'sum(["time", "z"])'])
@pytest.mark.parametrize("subject", ["x.{}.{}.p", "x.p.{}.{}"])
def test_groups_take_the_axis_that_xarray_gives_them(ndc, rng, grouped, reduction, subject):
    data = xr.Dataset({"p": (("s", "time", "z"), rng.random((2, 90, 4)))})
    data["q"] = data.p.isel(s=0)
    data["time"] = xr.date_range("2000", periods=90)
    data.to_netcdf("a.nc")
    program = subject.format(grouped, reduction)
    np.testing.assert_allclose(ndc.array(program, "a.nc"), eval(program, {"x": data}), strict=True)


@pytest.mark.parametrize(
    "program",
    [
        *(f'a.groupby("time.month").{how}()' for how in "min max mean std sum prod".split()),
        *(f'a.resample(time="MS").{how}()' for how in "min max".split()),
        *(f"a.coarsen(time=2).{how}()" for how in "min max sum".split()),
        'a.groupby("time.month").quantile([0.2, 0.5])',
        'a.groupby("time.month").map(lambda g: g.sum("time"))',
        'a.resample(time="MS").map(lambda g: g.mean("time"))',
        'a.weighted(a.time.dt.day).sum("time")',
        'a.var("time", ddof=2)',
        "(1 / (6 - a)).rolling(time=3, min_periods=1).var()",
        "(a > 1).rolling(time=2).mean()",
        'xr.concat([a.isel(x=0), a], "x")',
        'a.time.dt.day.sum("time", min_count=2)',
        'a.time.dt.day.groupby("time.month").sum(min_count=2)',
        "np.nanstd(a, axis=1, ddof=2)",
        "np.mean(np.diff(a[2]))",
        "np.where(a > 1, a, np.nan).sum()",
        "(lambda f, b: f(b > 1, b, np.nan).sum())(np.where, a)",
        "list(map(np.diff, [a[2]]))[0].mean()",
        "a.where(np.isreal(a.T)).sum()",
        'a[2].groupby("time.day").map(np.nan_to_num)',
        'np.polyfit([1, 2, 3, 4], [1, 2, 4, 4], 1, cov="unscaled")[1]',
        "np.argmax(np.copy(a[2]))",
        "np.where(a[:, :3] > 1, a[:, :3].T, 0)",
        "np.clip(np.sqrt(a), 0, 2).mean()",
        "xr.where(a > 1, a, np.nan).sum()",
        'a.interpolate_na("time", fill_value="extrapolate", limit=1)[2]',
    ],
)
def test_a_script_treats_gaps_as_xarray_does(ndc, program):
    times = np.array(["2000-01-01", "2000-01-02", "2000-03-01", "2000-03-04"], "M8[ns]")
    values = [[np.nan] * 4, [1, 2, np.nan, np.nan], [np.nan, 4, 5, 6]]
    a = xr.DataArray(values, {"time": times}, ("x", "time"), "a")
    a.to_netcdf("a.nc")
    got = ndc.array(f'import numpy as np, xarray as xr; a = xr.open_dataset("a.nc").a; {program}')
    np.testing.assert_allclose(got, eval(program), strict=True)


@pytest.mark.parametrize("names", ["diff, mean", "*"])
def test_a_function_imported_by_name_takes_a_plain_array(ndc, names):
    program = f"""from numpy import {names}
import xarray as xr
a = xr.DataArray([float("nan"), 4, 5, 7], dims="t")
result = [mean(a), mean(diff(a))]"""
    variables = {}
    exec(program, variables)
    np.testing.assert_array_equal(ndc.array(program + "; result"), variables["result"])


@pytest.mark.parametrize("function", ["stats.norm.cdf", "special.ndtr"])
def test_only_the_ufuncs_of_scipy_keep_names(ndc, function):
    program = f"""import xarray as xr
from scipy import special, stats
result = {function}(xr.DataArray([float("nan"), 0], dims="t")).mean()"""
    variables = {}
    exec(program, variables)
    np.testing.assert_array_equal(ndc.array(program + "; result"), variables["result"])


@pytest.mark.parametrize(
    "program, in_pandas",
    [
        ("x.dropna().n", "x.dropna().n"),
        ("x.word.fillna('u')", "x.word.fillna('u')"),
        ("x.groupby('word').sum().n", "x.groupby('word').sum().n"),
        ("x.sortby('word').n", "x.sort_values('word', kind='stable').n"),
        ("x.sortby('v', ascending=False).n", "x.sort_values('v', ascending=False).n"),
        ("x.groupby('word').n.cumsum().fillna(0)", "x.groupby('word').n.cumsum().fillna(0)"),
        ("strings.upper(x.word).fillna('u')", "x.word.str.upper().fillna('u')"),
        ("x.word + '!'", "x.word.fillna('') + '!'"),
    ],
)
def test_empty_cells_of_a_table_are_gaps(ndc, tmp_path, program, in_pandas):
    (tmp_path / "t.csv").write_text('word,v,n\nb,2.5,1\n,7,2\na,,4\n"",1,8\nb,3,16\n')
    assert ndc.json(program, "t.csv") == list(eval(in_pandas, {"x": pd.read_csv("t.csv")}))


@pytest.mark.parametrize(
    "program",
    [
        "np.mean(x.groupby('year').v.sum())",
        "np.max(x.groupby(['year', 'word']).w.sum())",
        "x.groupby('word').v.sum() / np.sum(x.groupby('word').v.sum())",
        "x.groupby('year')[['v', 'w']].sum().head(1) * 100",
        "x.groupby('year').size() + 1",
        "x.groupby('year').w.agg(['min', 'max']) + 1",
        "x.groupby('year').w.sum()[::-1] / x.groupby('year').v.sum()[::-1] * 2",
        "(x.groupby('word').w.sum() - x.groupby('word').w.min()[::-1])",
        "x.groupby(['word', 'year']).w.sum() / x.groupby(['word', 'year']).v.count()[::-1]",
        "x.groupby('year')[['w', 'v']].sum().sum(axis=0)",
        "np.sum(x.groupby('year').w.sum().idxmax())",
        "x.groupby('year').w.sum().rolling(2).mean() + 0",
        "x[['v', 'w']] - x[['w', 'v']]",
        "x.w.tail(2)",
        "x.groupby('year')[['v', 'w']].sum().head(1).shift(0).sum(axis=0)",
        "x.groupby('word')[['w']].sum().assign(m=x.groupby('word').v.max()[::-1]) + 0",
        "x.w - x.w.shift()",
        "x[['v', 'w']].shift(-2) + 0",
        "x.w / x.groupby('year').w.cumsum()",
        "x.w - x.w.rolling(2).std(ddof=1)",
        "x.sortby(['year', 'v'], ascending=[True, False]).w",
        "x.sortby(['word', 'year'], ascending=[False, True]).w",
        "x.sortby(['v'], ascending=[False]).w",
    ],
)
def test_a_table_gives_the_numbers_of_pandas(ndc, tmp_path, program):
    rows = ["year,word,v,w", "2020,b,1,10", "2021,a,,30", "2020,,3,20", "2021,b,6,5", "2021,a,2,1"]
    (tmp_path / "t.csv").write_text("\n".join(rows))
    want = eval(program.replace("sortby", "sort_values"), {"np": np, "x": pd.read_csv("t.csv")})
    np.testing.assert_allclose(ndc.array(program, "t.csv", "--strict"), want, strict=True)


@pytest.mark.parametrize(
    "program, message",
    [
        ("x[:2].groupby('k').v.sum() - x[1:].groupby('k').v.sum()", "coordinates"),
        ("x.groupby('k').k.count()", "is the key"),
        ("x.groupby(['k', 'w']).v.sum() / x.groupby('k').v.sum()", "do not pair"),
        ("x[['v']].diff()", "along each row"),
        ("corr(x[['v', 'w']], x[['w', 'v']])", "two arrays"),
        ("x.v.fillna({'w': 0})", "one array"),
        ("align(x.v, x.v[1:])", "no labels"),
        ("x.reindex_like(x[1:])", "no labels"),
        ("x[['v', 'w']].diff()", "along each row"),
        ("x[['v', 'w']].cov()", "rowvar"),
        ("x.v.rolling(2, center='False').mean()", "True or False"),
        ("x.v.sum(keepdims=[False])", "True or False"),
        ("named(x.v, 't').shift()", "needs a dimension"),
    ],
)
def test_what_pandas_would_read_otherwise_is_not_silent(ndc, tmp_path, program, message):
    (tmp_path / "t.csv").write_text("k,v,w\na,1,2\nb,3,5\nc,8,13\n")
    assert message in ndc.error(program, "t.csv", "--strict")


@pytest.mark.parametrize(
    "program, want",
    [
        ("s.rename(k='j').sum(axis=0)", 7),
        ("s.drop_vars('k').assign(k=[5, 6]).sum(axis=0)", [7, 11]),
        ("del s['k']; s.k = [5, 6]; s.sum(axis=0)", [7, 11]),
        ("s.m = t.groupby('k').v.min()[::-1]; s.m", [1, 4]),
        ("s.reset_coords().sum(axis=0)", [3, 7]),
        ("s[0] + s[1]", 7),
        ("s.equals(s.assign(k=[8, 9])), s.equals(table(k=s.k, v=s.v))", [False, True]),
        ("dict(t).groupby('k').sum().v", [3, 4]),
        ("dict(t).head(2).v", [1, 2]),
        ("(t.v.rolling(2).sum() + named(t.v, 'x')).shape", [3]),
        ("table(x=[0, 2], v=[0, 6]).differentiate('x')", {"x": [0, 2], "v": [3, 3]}),
    ],
)
def test_keys_and_rows_of_tables(ndc, program, want):
    assert (
        ndc.json(f"t = table(k=[1, 1, 2], v=[1, 2, 4]); s = t.groupby('k').v.sum(); {program}")
        == want
    )


def test_a_blank_column_joins_any_other(ndc, tmp_path):
    files = {"a.csv": "a,2020-01-02,1\n", "blank.csv": ",,2\n", "empty.csv": ""}
    for name, rows in files.items():
        (tmp_path / name).write_text("word,day,n\n" + rows)
    program = "t = concat([z, x, y]); isnull(t.word), isnull(t.day), str(t.n.dtype)"
    assert ndc.json(program, *files) == [[False, True], [False, True], "int64"]


@pytest.mark.parametrize("program", PROGRAMS)
def test_as_xarray(ndc, inputs, program):
    names = set(re.findall(r'(?<![".\w])\w+', program)) & set(inputs)
    want = eval(program, {"np": np, "xr": xr} | {n: xr.load_dataset(inputs[n]) for n in names})
    is_whole = isinstance(want, xr.Dataset)
    bound = [f"{name}={inputs[name]}" for name in names]
    ndc.run(program, *bound, "-o", "out.nc" if is_whole else "out.nc:/r")
    got = xr.load_dataset("out.nc")
    if is_whole:
        assert set(got.data_vars) == set(want.data_vars)
    for name, array in want.data_vars.items() if is_whole else [("r", want)]:
        assert_alike(got[name], array)
