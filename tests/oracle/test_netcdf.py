"""netCDF-C reads what ndc writes as ndc does, and a copy is stored as the original was."""

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from conftest import assert_same

LENGTHS = {"x": 2, "y": 3, "t": 4}


def variables_in(group):
    yield from group.variables.values()
    for inner in group.groups.values():
        yield from variables_in(inner)


def path_of(variable):
    return f"{variable.group().path.rstrip('/')}/{variable.name}"


def plain(values):
    """With "NaN" for a gap, as in ndc's JSON. Plain integers keep the default fill there."""
    if isinstance(values, list):
        return [plain(value) for value in values]
    return "NaN" if values != values or values in (None, -32767, -(2**63) + 2) else values


def as_netcdf_reads(path):
    """Each variable's dimensions and values."""
    with netCDF4.Dataset(path) as file:
        return {
            path_of(variable): [
                ["" if name.startswith("phony_dim_") else name for name in variable.dimensions],
                plain(np.ma.asarray(variable[...]).tolist()),
            ]
            for variable in variables_in(file)
        }


def as_ndc_reads(ndc, path):
    entries = [entry for entry in ndc.json("info", path) if "shape" in entry]
    values = ndc.json(f"dict((p, x[p]) for p in {[entry['path'] for entry in entries]})", path)
    return {
        entry["path"]: [
            entry.get("dimensions", [""] * len(entry["shape"])),
            plain(values[entry["path"]]),
        ]
        for entry in entries
    }


def start_file(rng, path):
    """As netCDF-C, xarray or nobody has begun it."""
    writer = rng.integers(4)
    if writer == 0:
        xr.Dataset({"a": (("x", "y"), np.ones((2, 3)))}, {"y": [1.0, 2, 3]}).to_netcdf(path)
    elif writer < 3:
        with netCDF4.Dataset(path, "w", format=["NETCDF4", "NETCDF4_CLASSIC"][writer - 1]) as file:
            for name in rng.permutation(["x", "y", "t"]):
                file.createDimension(name, None if name == "t" else LENGTHS[name])
            file.createVariable("t", "f8", ("t",))[:] = [1, 2, 3, 4]
            file.createVariable("a", "f4", ("t", "x"), fill_value=-9)[:2] = [[1, 2], [3, 4]]
            file.createVariable("x", "f4", ("y",))[:] = [7, 8, 9]
            if writer == 1:
                group = file.createGroup("g")
                group.createDimension("y", 5)
                group.createVariable("b", "f4", ("y", "x"))[:] = np.ones((5, 2))


def random_array(rng):
    """A program, and the values that it gives."""
    names = [str(name) for name in rng.permutation(list(LENGTHS))[: rng.integers(3)]]
    shape = [LENGTHS[name] + int(rng.random() < 0.2) for name in names]
    values = rng.integers(10, 99, shape).astype(rng.choice(["f4", "f8", "i2", "i8"]))
    if values.dtype.kind == "f" and rng.random() < 0.5:
        values.flat[0] = np.nan
    program = f"array({values.tolist()}, {values.dtype})"
    if names and rng.random() < 0.8:
        labels = [
            f"{name}=arange({length}.) + {rng.choice([1, 1, 5])}"
            for name, length in zip(names, shape, strict=True)
            if rng.random() < 0.5
        ]
        program = f"named({', '.join([program, str(names), *labels])})"
    return program, values


@pytest.mark.parametrize("seed", [*range(10), 63, 157])
def test_any_sequence_of_saves(ndc, seed, tmp_path):
    rng = np.random.default_rng(seed)
    start_file(rng, "a.nc")
    for _ in range(8):
        before = as_netcdf_reads("a.nc") if (tmp_path / "a.nc").exists() else {}
        saves = {}
        for _ in range(rng.integers(1, 3)):
            path = rng.choice(["", "", "/g", "/g/h"]) + "/" + rng.choice(["a", "b", "x", "y", "t"])
            option = rng.choice(["", "", "", "append=True", "compress='gzip'", "replace=True"])
            saves[str(path)] = (*random_array(rng), str(option))
        program = "; ".join(
            f"save('a.nc:{path}', {array}, {option})" for path, (array, _, option) in saves.items()
        )
        done = ndc.run(program, *(["--in-place"] if rng.random() < 0.2 else []), status=[0, 2])
        if not (tmp_path / "a.nc").exists():
            continue
        after = as_netcdf_reads("a.nc")
        assert after == as_ndc_reads(ndc, "a.nc"), program
        for path, (_, values) in before.items():
            if path not in saves and after[path][0] != [path.rpartition("/")[2]]:
                known = [value for value in np.ravel(np.array(values, object)) if value != "NaN"]
                kept = [v for v in np.ravel(np.array(after[path][1], object)) if v != "NaN"]
                assert kept == known, program
        path, (_, values, option) = list(saves.items())[-1]
        if done.returncode == 0 and "append" not in option:
            np.testing.assert_array_equal(np.array(after[path][1], float), values, program)
    with netCDF4.Dataset("a.nc", "a") as file:
        file.createDimension("late", 2)
        file.createVariable("late", "i4", ("late",))[:] = [1, 2]
    assert as_netcdf_reads("a.nc") == as_ndc_reads(ndc, "a.nc")


def write_varied(path, data_model="NETCDF4"):
    with netCDF4.Dataset(path, "w", format=data_model) as file:
        file.setncatts({"title": "Küste", "empty": "", "levels": np.int32([1, 2])})
        for name, length in [("time", None), ("site", 3), ("letters", 8)]:
            file.createDimension(name, length)
        time = file.createVariable("time", "f8", ("time",))
        time.setncatts({"units": "days since 2000-01-01", "calendar": "noleap"})
        time[:] = range(4)
        for name in ["site", "label"]:
            text = file.createVariable(name, "S1", ("site", "letters"))
            text._Encoding = "utf-8"
            text[:] = np.array(["Tromsø", "Oslo", ""])
        packed = file.createVariable(
            "packed", "i2", ("time", "site"), compression="zlib", complevel=6, fill_value=-999
        )
        packed.set_auto_maskandscale(False)
        packed.setncatts({"scale_factor": 0.25, "add_offset": 3.0, "units": "K"})
        packed.setncatts({"valid_range": np.int16([0, 100]), "missing_value": np.int16(50)})
        packed[:] = [[1, 2, -999], [50, 200, 3], [4, 5, 6], [7, 8, 9]]
        file.createVariable("short", "f4", ("time", "site"), fletcher32=True)[:2] = np.ones((2, 3))
        file.createVariable("count", "i4", ("time",), fill_value=-1)[:] = [1, -1, 3, 4]
        file.createVariable("flag", "S1", ("time",))[:] = np.array(list("abcd"), "S1")
        file.createVariable("crs", "i4").grid_mapping_name = "latitude_longitude"
        file["crs"][...] = 0
        mask = file.createVariable("mask", "i1", ("site",))
        mask.setncattr("dtype", "bool")
        mask[:] = [1, 0, 1]
        if data_model == "NETCDF4":
            kind = file.createEnumType("u1", "surface", {"sea": 0, "land": 1, "none": 9})
            file.createVariable("kind", kind, ("time",), fill_value=9)[:] = [1, 0, 9, 1]
            file.createVariable("id", "i8", ("time",), fill_value=-1)[:] = 2**60 + np.arange(4)
            file.createVariable("note", str, ("time",))[:] = np.array(["a", "", "c", "d"], object)


def stored(path):
    return xr.load_dataset(path, decode_cf=False)


def storage_of(path):
    with netCDF4.Dataset(path) as file:
        unlimited = {name for name, dimension in file.dimensions.items() if dimension.isunlimited()}
        variables = {
            name: (v.dtype, v.filters(), getattr(v.datatype, "enum_dict", None))
            for name, v in file.variables.items()
        }
        return file.data_model, unlimited, variables


@pytest.mark.parametrize("data_model", ["NETCDF4", "NETCDF4_CLASSIC"])
@pytest.mark.parametrize("program", ["x", "x.attrs = x.attrs; x"])
def test_a_copy_is_identical(ndc, data_model, program):
    write_varied("a.nc", data_model)
    ndc.run(program, "a.nc", "-o", "b.nc", "--strict")
    if program != "x":
        with netCDF4.Dataset("a.nc", "a") as file:
            file.history = f"ndc '{program}' a.nc"
    xr.testing.assert_identical(stored("b.nc"), stored("a.nc"))
    assert storage_of("b.nc") == storage_of("a.nc")
    ndc.run("diff", "a.nc", "b.nc", "--attrs", "--exclude", "id")
    ndc.run(program, "b.nc", "-o", "b.nc", "--strict")
    xr.testing.assert_identical(
        stored("b.nc").assign_attrs(history=""), stored("a.nc").assign_attrs(history="")
    )


def test_parts_keep_their_encoding(ndc):
    write_varied("a.nc")
    names = "packed=x.packed[1:].T, id=x.id[1:], kind=x.kind[1:], label=x.label"
    ndc.run(f"dict({names})", "a.nc", "-o", "b.nc", "--strict")
    want = stored("a.nc").isel(time=slice(1, None))
    for name in ["packed", "id", "kind", "label", "time"]:
        got = stored("b.nc")[name].variable
        xr.testing.assert_identical(got.transpose(*want[name].dims), want[name].variable)
    ndc.run("concatenate([x.packed, x.packed[[2, 0]]])", "a.nc", "-o", "c.nc:/p", "--strict")
    with netCDF4.Dataset("a.nc") as first, netCDF4.Dataset("c.nc") as second:
        assert second["p"][:].tolist() == first["packed"][:][[0, 1, 2, 3, 2, 0]].tolist()
        assert (second["p"].dtype, second["p"].units) == ("i2", "K")
        assert second["p"].filters()["complevel"] == 6 and second["time"].calendar == "noleap"
        assert second.dimensions["time"].isunlimited()


@pytest.mark.parametrize(
    "arguments",
    [
        ["x * 1"],
        ["y = x.copy(); y[0, 0] = 3.25; y"],
        ["x.astype(float64)"],
        ["x", "--dtype", "float64"],
        ["y = x * 1; y.attrs = x.attrs; y"],
        ["del x.attrs['valid_range']; x"],
        ["x.attrs['_FillValue'] = -5; x"],
    ],
)
def test_changed_values_are_not_packed(ndc, arguments):
    write_varied("a.nc")
    ndc.run(*arguments, "a.nc:/packed", "-o", "b.nc:/v", "--compress", "none", "--strict")
    with netCDF4.Dataset("a.nc") as first, netCDF4.Dataset("b.nc") as second:
        assert second["v"][:].tolist() == first["packed"][:].tolist()
        assert second["v"].dtype == "f8" and not second["v"].filters()["zlib"]
        assert "_FillValue" in second["v"].ncattrs()


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "i8", "f4", "f8"])
@pytest.mark.parametrize(
    "attributes",
    [
        {"valid_min": 2},
        {"valid_max": 2},
        {"valid_range": [2, 3], "valid_min": 0},
        {"valid_min": 2.5, "missing_value": [1, 4]},
        {"scale_factor": 0.5},
    ],
)
def test_gaps_are_what_netcdf4_masks(ndc, dtype, attributes):
    with netCDF4.Dataset("a.nc", "w") as file:
        file.createDimension("n", 6)
        file.createVariable("v", dtype, ("n",))[:4] = [1, 2, 3, 4]
        file["v"].setncatts(attributes)
    want = as_netcdf_reads("a.nc")["/v"][1]
    assert ndc.json("x", "a.nc:/v") == want
    for copy in ["b.nc", "b.h5"]:
        ndc.run("concatenate([x, x])", "a.nc:/v", "-o", f"{copy}:/v")
        assert ndc.json("x", f"{copy}:/v") == want * 2


def test_integers_are_never_changed_silently(ndc):
    write_varied("a.nc")
    with netCDF4.Dataset("a.nc", "a") as file:
        file.createVariable("unwritten", "i2", ("time",))[:1] = [5]
    assert_same(ndc.array("x", "a.nc:/unwritten"), np.int16([5, -32767, -32767, -32767]))
    assert "-32767" in ndc.error("x", "a.nc:/unwritten", "--strict")
    assert "rounds" in ndc.error("x", "a.nc:/id", "--strict")
    ndc.run("x.unwritten", "a.nc", "-o", "b.nc", "--strict")
    ndc.run("concatenate([x.id, x.id])", "a.nc", "-o", "b.h5:/id", "--strict")
    with h5py.File("b.h5") as file:
        assert file["id"][:].tolist() == [2**60 + n for n in range(4)] * 2
    assert ndc.json("x[0]", "a.nc:/unwritten", "--strict") == 5


def test_text_and_bools(ndc):
    write_varied("a.nc")
    program = "x.label, x.flag, x.mask, x.packed.coord('site'), x.label[x.mask]"
    sites = ["Tromsø", "Oslo", ""]
    assert ndc.json(program, "a.nc") == [sites, list("abcd"), [1, 0, 1], sites, ["Tromsø", ""]]


def test_types_that_netcdf_lacks(ndc):
    program = """g = dict(flag=[True, False], z=[1j, 2], half=float16([1, 2]), word='hé',
                          words=['a', 'bc'], t=table(a=[1, 2], b=[0.5, 1]))
                 g.attrs = dict(yes=True, grid=eye(2), half=float16(2), z=1j); g"""
    messages = ndc.run(program, "-o", "a.nc", "--compress", "gzip").stderr.decode()
    assert "float32" in messages and "'z'" in messages
    with netCDF4.Dataset("a.nc", auto_complex=True) as file:
        assert (file.yes, file.grid.tolist(), file.half) == (1, [1, 0, 0, 1], 2)
        assert file["z"][:].tolist() == [1j, 2] and file["t"][:].tolist() == [(1, 0.5), (2, 1)]
        assert (file["word"][...], file["words"][:].tolist()) == ("hé", ["a", "bc"])
    assert_same(xr.load_dataset("a.nc", drop_variables=["z", "t"]).flag, [True, False])
    assert "dict(t)" in ndc.error("table(a=['x'])", "-o", "a.nc:/u")


def test_the_classic_model_lasts_while_it_is_true(ndc):
    write_varied("a.nc", "NETCDF4_CLASSIC")
    ndc.run("y = x * 2; y.attrs['units'] = 'm'; y", "a.nc:/short", "-o", "a.nc:/double")
    assert storage_of("a.nc")[0] == "NETCDF4_CLASSIC"
    ndc.run("[1, 2]", "-o", "a.nc:/wide")
    assert storage_of("a.nc")[0] == "NETCDF4"


@pytest.mark.parametrize("in_place", [[], ["--in-place"]])
def test_appending_a_whole_file(ndc, in_place):
    for path in ["a.nc", "b.nc"]:
        write_varied(path)
    with netCDF4.Dataset("b.nc", "a") as file:
        file["time"][:] = range(4, 8)
    want = xr.concat([xr.load_dataset(p) for p in ["a.nc", "b.nc"]], "time", data_vars="minimal")
    ndc.run("del x.id; x", "b.nc", "-o", "a.nc", "--append", "-q", *in_place)
    got = xr.load_dataset("a.nc")
    for name in ["short", "count", "flag", "crs", "mask", "kind", "note", "label"]:
        xr.testing.assert_identical(got[name], want[name])
    with netCDF4.Dataset("a.nc") as file:
        assert file["packed"][4:].tolist() == file["packed"][:4].tolist()
        assert file["id"][:].mask.tolist() == [False] * 4 + [True] * 4


def series(path, times, units="days since 2000-01-01", calendar="standard", **values):
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time", None)
        file.createVariable("time", np.array(times).dtype, ("time",))[:] = times
        file["time"].setncatts({"units": units, "calendar": calendar})
        for name, given in values.items():
            file.createVariable(name, "i2", ("time",), fill_value=-1)[: len(given)] = given


def test_variables_appended_in_turn_share_their_times(ndc):
    series("a.nc", [0.0, 1.0], u=[1, 2], v=[3])
    series("b.nc", [2, 3], "day since 2000-1-1 00:00:00", "gregorian", u=[5, -1], v=[7, 8])
    ndc.run("x[:1]", "b.nc:/u", "-o", "a.nc:/u", "--append", "--strict")
    for name, rows in [("v", ":"), ("u", "1:")]:
        ndc.run(f"x[{rows}]", f"b.nc:/{name}", "-o", f"a.nc:/{name}", "--append", "--strict")
    want = {"/time": [0, 1, 2, 3], "/u": [1, 2, 5, "NaN"], "/v": [3, "NaN", 7, 8]}
    assert {path: found[1] for path, found in as_netcdf_reads("a.nc").items()} == want


def test_appending_refuses_what_would_change_meaning(ndc, tmp_path):
    series("a.nc", [0, 1], u=[1, 2])
    before = (tmp_path / "a.nc").read_bytes()
    for word, program, options in [
        ("calendar", "x", {"times": [2], "calendar": "360_day"}),
        ("T12:00", "x", {"times": [2.5]}),
        ("1.5", "x / 2", {"times": [2]}),
    ]:
        series("b.nc", u=[3], **options)
        assert word in ndc.error(program, "b.nc:/u", "-o", "a.nc:/u", "--append")
    assert (tmp_path / "a.nc").read_bytes() == before


def test_rows_that_another_program_skips_are_gaps(ndc):
    ndc.run("named(float32([1, 2]), 't')", "-o", "a.nc:/v", "--append")
    with netCDF4.Dataset("a.nc", "a") as file:
        file["v"][3] = 4
    assert as_netcdf_reads("a.nc")["/v"][1] == ndc.json("x", "a.nc:/v") == [1, 2, "NaN", 4]


def test_a_file_from_version_0_1_is_mended_by_a_save(ndc):
    """That version left new scales without ids, which shifts those of the others."""
    xr.Dataset({"a": (("x", "y"), np.ones((2, 3)))}).to_netcdf("a.nc")
    with h5py.File("a.nc", "a") as file:
        file["a"].dims[0].detach_scale(file["x"])
        del file["x"]
        file["x"] = [10.0, 20.0]
        file["x"].make_scale("x")
        file["a"].dims[0].attach_scale(file["x"])
    assert ndc.json("x.a.coord('x')", "a.nc") == [10, 20]
    ndc.run("1", "-o", "a.nc:/one")
    assert as_netcdf_reads("a.nc") == as_ndc_reads(ndc, "a.nc")


def test_a_group_has_its_own_coordinates_along_a_dimension_of_its_parent(ndc):
    with netCDF4.Dataset("a.nc", "w") as file:
        file.createDimension("x", 2)
        file.createVariable("x", "f8", "x")[:] = [1, 2]
        for name in "gh":
            file.createGroup(name).createVariable("v", "f8", "x")[:] = [5, 6]
        file["g"].createVariable("x", "f8", "x")[:] = [2, 1]
    assert ndc.json("x.sel(x=2)", "a.nc:/g/v") == xr.load_dataset("a.nc", group="g").v.sel(x=2)
    assert ndc.json("x.sel(x=2)", "a.nc:/h/v") == 6


def test_coordinates_may_be_named_by_their_paths(ndc):
    with netCDF4.Dataset("a.nc", "w") as file:
        group = file.createGroup("g")
        group.createDimension("n", 2)
        group.createVariable("lat", "f8", "n")[:] = [10, 20]
        group.createVariable("v", "f8", "n").coordinates = "/g/lat"
    assert ndc.json("x.lat", "a.nc:/g/v") == [10, 20]
