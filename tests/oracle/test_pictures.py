"""Pictures as Pillow, an XML parser and librsvg read them, against matplotlib and xarray."""

import base64
import io
import re
import subprocess
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
import xarray as xr
from PIL import Image

GAP = [168, 168, 168]
SVG = "{http://www.w3.org/2000/svg}"


def pixels_of(file):
    return np.asarray(Image.open(file).convert("RGB")).astype(int)


class Figure:
    """An SVG file, read as a person would: places are measured against the labelled ticks."""

    def __init__(self, ndc, *arguments):
        ndc.run(*arguments, "-o", "figure.svg")
        self.root = ElementTree.parse("figure.svg").getroot()
        self.texts = [text.text for text in self.root.iter(SVG + "text")]

    def ticks(self, anchor):
        """Each label and its pixel. x has the anchor middle, y end, and a colour bar start."""
        found = []
        for mark, text in zip(self.root, self.root[1:], strict=False):
            if mark.tag == SVG + "rect" and text.get("text-anchor") == anchor:
                side, across = ("x", "width") if anchor == "middle" else ("y", "height")
                if mark.get(across) == "1":
                    found.append((text.text, int(mark.get(side)) + 0.5))
        return found

    def to_pixels(self, anchor, values, scale=np.asarray):
        labels, places = zip(*self.ticks(anchor), strict=True)
        line = np.polyfit(scale(np.array(labels, float)), places, 1)
        return np.polyval(line, scale(np.asarray(values, float)))

    def paths(self):
        return [
            np.array(re.findall(r"[ML]([\d.]+) ([\d.]+)", path.get("d")), float)
            for path in self.root.iter(SVG + "path")
        ]

    def bar_ends(self):
        _, bar = self.root.iter(SVG + "image")
        return [int(bar.get("y")) + int(bar.get("height")), int(bar.get("y"))]

    def pixels(self):
        link = next(self.root.iter(SVG + "image")).get("{http://www.w3.org/1999/xlink}href")
        return pixels_of(io.BytesIO(base64.b64decode(link.split(",")[1])))

    def colours_at(self, columns, rows):
        image = next(self.root.iter(SVG + "image"))
        rows, columns = rows - int(image.get("y")), columns - int(image.get("x"))
        return self.pixels()[np.ix_(rows.astype(int), columns.astype(int))]


@pytest.fixture
def matplotlib():
    module = pytest.importorskip("matplotlib")
    module.use("agg")
    yield module
    pytest.importorskip("matplotlib.pyplot").close("all")


@pytest.fixture
def field(ndc, rng):
    """Its latitudes fall, and neither they nor its longitudes are evenly spaced."""
    values = rng.normal(1, 2, (1, 5, 6))
    values[0, 1, 2] = np.nan
    coordinates = {
        "time": xr.date_range("2001-02-03", periods=1),
        "lat": ("lat", [80.0, 70, 20, 5, 2], {"standard_name": "latitude", "units": "°N"}),
        "lon": ("lon", [1.0, 3, 10, 12, 40, 50], {"units": "°E"}),
    }
    attributes = {"long_name": "Flux", "units": "µW/m²"}
    array = xr.DataArray(values, coordinates, ["time", "lat", "lon"], "f", attributes)
    array.to_netcdf("f.nc")
    return array


@pytest.mark.parametrize(
    "name", ["viridis", "magma", "gray", "grey", "gray_r", "RdBu", "RdBu_r", "coolwarm"]
)
def test_colormaps(ndc, matplotlib, name):
    figure = Figure(ndc, f"show(arange(256), 0, 255, cmap='{name}')")
    got = figure.colours_at(
        figure.to_pixels("middle", range(256)), figure.ticks("end")[0][1] + np.zeros(1)
    )
    assert abs(got[0] - 255 * matplotlib.colormaps[name](np.arange(256))[:, :3]).max() < 2.5


@pytest.mark.parametrize(
    "call",
    [
        "f.plot()",
        "abs(f).plot()",
        "f.plot(center=False)",
        "f.plot(center=2)",
        "f.plot(vmax=3)",
        "f.plot(vmin=0)",
        "f.plot(vmin=-1, vmax=4, cmap='magma')",
        "f.plot(x='lat')",
        "f.plot(yincrease=False)",
        "f[0].plot.pcolormesh('lon', 'lat', xscale='log', yscale='log')",
    ],
)
def test_maps_are_as_xarray_draws_them(ndc, matplotlib, field, call):
    mesh = eval(call, {"f": field})
    figure = Figure(ndc, f"f = x.f; {call}", "f.nc")
    scale, inverse = (np.log10, lambda x: 10**x) if "log" in call else (np.asarray, np.asarray)
    corners = scale(mesh.get_coordinates())
    want = 255 * mesh.to_rgba(mesh.get_array())[..., :3]
    want[mesh.get_array().mask] = GAP
    # Near both edges of each cell, so that the edges must be where xarray has them.
    for share in [0.15, 0.85]:
        x, y = (inverse(e[:-1] + share * np.diff(e)) for e in [corners[0, :, 0], corners[:, 0, 1]])
        got = figure.colours_at(
            figure.to_pixels("middle", x, scale), figure.to_pixels("end", y, scale)
        )
        assert abs(got - want).max() < 5
    low, high = figure.to_pixels("end", [1, 2], scale)
    assert (low < high) == mesh.axes.yaxis_inverted()
    np.testing.assert_allclose(
        figure.to_pixels("start", mesh.get_clim()), figure.bar_ends(), atol=1.5
    )
    assert {mesh.axes.get_xlabel(), mesh.axes.get_ylabel(), mesh.axes.get_title()} < set(
        figure.texts
    )


def test_robust_colours_leave_out_the_outliers(ndc, rng):
    values = rng.lognormal(size=(80, 90))
    np.save("a.npy", values)
    figure = Figure(ndc, "x.plot(robust=True)", "a.npy")
    np.testing.assert_allclose(
        figure.to_pixels("start", np.percentile(values, [2, 98])), figure.bar_ends(), atol=3
    )


def test_a_map_is_labelled(ndc, field):
    texts = Figure(ndc, "x.f.plot()", "f.nc").texts
    assert {"time = 2001-02-03", "latitude [°N]", "lon [°E]", "Flux [µW/m²]"} < set(texts)
    assert "NaN (1)" in texts


def test_a_log_norm_counts_what_it_leaves_out(ndc):
    assert "NaN or ≤ 0 (3)" in Figure(ndc, "show([[1, 10, -1], [0, nan, 5]], norm='log')").texts


def test_a_label_that_is_not_utf8_is_drawn_with_replacement_characters(ndc):
    label = b"\xb0C, caf\xe9 \xc2\xb5m \xe2\xb0"
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("t", data=[1.0, 2]).attrs["units"] = np.bytes_(label)
    assert f"t [{label.decode(errors='replace')}]" in Figure(ndc, "plot(x)", "a.h5:/t").texts
    ndc.run("plot(x)", "a.h5:/t", "-o", "a.png")


@pytest.mark.parametrize("ndc", [{}], indirect=True)
def test_a_large_colour_image_in_a_small_budget(ndc, rng):
    small = rng.integers(0, 256, (1024, 1024, 3), "u1")
    np.save("a.npy", small.repeat(2, 0).repeat(2, 1))
    figure = Figure(ndc, "show(x)", "a.npy", "--memory", "32M")
    np.testing.assert_array_equal(figure.pixels(), small)
    ndc.run("show(x)", "a.npy", "--memory", "32M", "-o", "a.png")


def test_a_map_that_shrinks_keeps_its_places(ndc):
    x = np.linspace(100, 1, 20_000) ** 2
    xr.DataArray([x > 2500] * 2, {"y": [0, 1], "x": x}, name="a").astype(float).to_netcdf("a.nc")
    figure = Figure(ndc, "x.a.plot(cmap='gray')", "a.nc")
    got = figure.colours_at(
        figure.to_pixels("middle", [50, 2460, 2540, 9900]), figure.to_pixels("end", [0])
    )
    assert got[0, :, 0].tolist() == [0, 0, 255, 255]


@pytest.mark.parametrize("origin", ["upper", "lower"])
def test_origin_and_a_log_norm(ndc, origin):
    program = f"show([[1, 10], [0, 1000]], norm='log', cmap='gray', origin='{origin}')"
    figure = Figure(ndc, program)
    rows = figure.to_pixels("end", [0, 1])
    assert (rows[0] < rows[1]) == (origin == "upper")
    got = figure.colours_at(figure.to_pixels("middle", [0, 1]), rows)
    assert got[0].tolist() == [[0] * 3, [85] * 3] and got[1, 1].tolist() == [255] * 3
    assert len(set(got[1, 0])) > 1, "on a grey map, a gap must not be grey"
    assert [label for label, _ in figure.ticks("start")] == ["1", "10", "100", "1000"]


@pytest.mark.parametrize(("name", "scale"), [("linear", np.asarray), ("log", np.log10)])
def test_lines_pass_through_their_points(ndc, rng, name, scale):
    x, y = np.geomspace(1, 50, 20), 10 ** rng.uniform(-2, 3, (20, 3))
    y[7, 1] = np.nan
    np.savez("a.npz", x=x, y=y)
    figure = Figure(ndc, f"plot(x.x, x.y, xscale='{name}', yscale='{name}')", "a.npz")
    for series, path in zip(y.T, figure.paths(), strict=True):
        kept = np.isfinite(series)
        np.testing.assert_allclose(path[:, 0], figure.to_pixels("middle", x[kept], scale), atol=1)
        np.testing.assert_allclose(path[:, 1], figure.to_pixels("end", series[kept], scale), atol=1)
    assert [path.get("d").count("M") for path in figure.root.iter(SVG + "path")] == [1, 2, 1]


def test_a_long_line_keeps_its_spike(ndc):
    figure = Figure(ndc, "i = arange(200_000); plot(where(i == 123_457, 9, sin(i)))")
    (path,) = figure.paths()
    assert len(path) < 4000
    want = [figure.to_pixels("middle", 123_457), figure.to_pixels("end", 9)]
    np.testing.assert_allclose(path[path[:, 1].argmin()], want, atol=1.5)


def test_a_cloud_of_points_keeps_its_outlier(ndc, rng):
    points = rng.random((2, 60_000))
    points[:, 777] = 9, 7
    np.save("a.npy", points)
    figure = Figure(ndc, "plot(x[0], x[1])", "a.npy")
    (path,) = figure.paths()
    assert len(path) < 5000
    want = [figure.to_pixels("middle", 9), figure.to_pixels("end", 7)]
    np.testing.assert_allclose(path[path[:, 1].argmin()], want, atol=1.5)


@pytest.mark.parametrize("calendar", ["standard", "360_day", "noleap"])
def test_ticks_are_at_their_dates(ndc, calendar):
    time = xr.date_range("1999-11-20", periods=200, calendar=calendar)
    xr.DataArray(np.arange(200), {"time": time}, name="a").to_netcdf("a.nc")
    figure = Figure(ndc, "x.a.plot()", "a.nc")
    days = [date.strftime("%Y-%m-%d") for date in time]
    assert len(figure.ticks("middle")) > 2
    for label, column in figure.ticks("middle"):
        assert abs(figure.paths()[0][days.index(label + "-01"), 0] - column) < 1


def test_bars_have_their_counts(ndc, rng):
    values = 10 ** rng.normal(size=5000)
    np.save("a.npy", values)
    figure = Figure(ndc, "hist(x, 12, xscale='log', yscale='log')", "a.npy")
    counts, edges = np.histogram(np.log10(values), 12)
    bars = [bar for bar in figure.root.iter(SVG + "rect") if bar.get("fill") == "#2882dc"]
    got = np.array([[int(bar.get("x")), int(bar.get("y"))] for bar in bars])
    lefts = figure.to_pixels("middle", 10 ** edges[:-1][counts > 0], np.log10)
    np.testing.assert_allclose(got[:, 0], lefts, atol=2)
    np.testing.assert_allclose(
        got[:, 1], figure.to_pixels("end", counts[counts > 0], np.log10), atol=2
    )


def test_any_text_stays_text(ndc):
    with open("t.csv", "wb") as file:
        file.write('"</text><b a=""&"">",θ 温度\n1,2\n3,4\n'.encode())
    texts = Figure(ndc, r"x.plot(title='a\x1b\x00b\n]]> \uffff')", "t.csv").texts
    assert {'</text><b a="&">', "θ 温度", r"a\x1b\x00b", "]]> \ufffd"} < set(texts)


def test_letters_beyond_ascii_have_glyphs_of_their_own(ndc):
    drawn = set()
    for title in " µ°²Ω温":
        ndc.run(f"plot([1], title='{title}')", "-o", "a.png")
        drawn.add(pixels_of("a.png").tobytes())
    assert len(drawn) == 6


@pytest.mark.parametrize(
    "program",
    ["x.f.plot()", "x.f.plot.line(x='lon')", "x.f.plot.hist()", "x.plot.scatter('f', 'f')"],
)
def test_png_is_what_librsvg_makes_of_the_svg(ndc, field, program):
    for name in ["a.png", "a.svg"]:
        ndc.run(program, "f.nc", "-o", name)
    subprocess.run(["rsvg-convert", "a.svg", "-o", "b.png"], check=True)
    ours, theirs = (Image.open(name).convert("RGB") for name in ["a.png", "b.png"])
    assert ours.size == theirs.size
    # Letters may fall a pixel apart, so blocks of pixels are compared.
    difference = np.asarray(ours.reduce(16)).astype(int) - np.asarray(theirs.reduce(16))
    assert abs(difference).max() < 25 and abs(difference).mean() < 1
