"""Runs the built ndc, named by $NDC, in an empty folder for each test."""

import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]


class Ndc:
    def __init__(self, environment):
        self.environment = os.environ | environment

    def run(self, *arguments, status=0):
        command = [os.environ["NDC"], *map(str, arguments)]
        done = subprocess.run(
            command, capture_output=True, env=self.environment, stdin=subprocess.DEVNULL, timeout=60
        )
        assert done.returncode in np.ravel(status), done.stderr.decode(errors="replace")
        return done

    def array(self, *arguments):
        return np.load(io.BytesIO(self.run(*arguments, "-o", "-").stdout))

    def json(self, *arguments, status=0):
        text = self.run(*arguments, "--format", "json", status=status).stdout
        return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))

    def error(self, *arguments):
        return self.run(*arguments, status=2).stderr.decode()


@pytest.fixture(params=[{}, {"NDC_TILE": "256", "NDC_BLOCK": "7"}], ids=["default", "tiny"])
def ndc(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Ndc(request.param)


@pytest.fixture
def rng():
    return np.random.default_rng(4)


def sample(rng, dtype, shape):
    """Arbitrary bits, and so NaN, infinities and subnormals too."""
    if dtype == "?":
        return np.asarray(rng.random(shape) < 0.5)
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(rng.bytes(size), dtype).reshape(shape)


def assert_same(got, want):
    got, want = np.asarray(got), np.asarray(want)
    if want.dtype.names:
        assert got.dtype.names == want.dtype.names
        for name in want.dtype.names:
            assert_same(got[name], want[name])
        return
    if want.dtype.kind not in "USO":
        assert got.dtype.newbyteorder("=") == want.dtype.newbyteorder("=")
    assert got.shape == want.shape
    np.testing.assert_array_equal(got, want)


def records(rng, shape):
    """With padding, both byte orders, text, and fields that are arrays and records."""
    inner = [("x", "f4"), ("flags", "?", (2,))]
    fields = [("id", ">i8"), ("it's", "u1"), ("z", "c8"), ("grid", "i2", (2, 3))]
    fields += [("name", "S5"), ("inner", inner), ("many", inner, (3,))]
    table = np.zeros(shape, np.dtype(fields, align=True))
    for name in ["id", "it's", "z", "grid"]:
        table[name] = rng.integers(0, 200, table[name].shape)
    table["name"] = rng.choice([b"", b"a", b"fifth"], shape)
    for name in ["inner", "many"]:
        table[name]["x"] = rng.random(table[name].shape)
        table[name]["flags"] = rng.random(table[name]["flags"].shape) < 0.5
    return table


def climate(rng):
    """With dates, text, a gap, and values that packing in quarters keeps."""
    t = 270 + rng.integers(0, 80, (7, 3, 4)) / 4
    t[1, 2, 3] = np.nan
    coordinates = {"time": xr.date_range("2001-01-01", periods=7), "lat": [-30.0, 0, 30]}
    coordinates |= {"site": ["a", "bb", "Köln", "d"], "height": 2.0}
    variables = {
        "t": (("time", "lat", "site"), t, {"units": "K"}),
        "p": ("time", rng.random(7, "f4")),
        "land": ("lat", [True, False, True]),
    }
    return xr.Dataset(variables, coordinates, {"title": "A model"})


def files_in(folder):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
