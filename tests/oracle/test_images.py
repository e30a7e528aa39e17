"""TIFF and PNG files that tifffile, libpng and Pillow write, and what those make of ndc's."""

import os
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from conftest import DTYPES, assert_same, sample
from PIL import Image

GEO_KEYS = (1, 1, 0, 2, 1024, 0, 1, 1, 1025, 0, 1, 1)


def reads_as_tifffile(ndc, path):
    want = tifffile.imread(path)
    assert_same(ndc.array("x", path), want)
    assert_same(ndc.array("x[..., 1::3, ::-2]", path), want[..., 1::3, ::-2])
    ndc.run("x", path, "-o", "copy.tif")
    assert_same(tifffile.imread("copy.tif"), want)
    ndc.run("diff", path, "copy.tif")


@pytest.mark.parametrize("options", [[], ["--compress", "gzip"], ["--compress", "zstd"]])
def test_every_dtype_and_shape_is_written(ndc, rng, options):
    shapes = [(9,), (9, 13), (1, 9, 13), (3, 9, 13), (9, 13, 3), (2, 3, 9, 4), (2, 1, 2, 5, 1), ()]
    for n, dtype in enumerate(DTYPES * 2):
        want = sample(rng, dtype, shapes[n % len(shapes)])
        np.save("a.npy", want)
        ndc.run("x", "a.npy", "-o", "a.tif", *options)
        assert_same(tifffile.imread("a.tif"), want)
        assert_same(ndc.array("x", "a.tif"), want)


@pytest.mark.parametrize(
    "form",
    [
        {"byteorder": ">", "rowsperstrip": 3},
        {"tile": (16, 32), "bigtiff": True},
        {"compression": "lzw", "predictor": True, "byteorder": ">"},
        {"compression": "zlib", "predictor": True, "tile": (16, 16)},
        {"compression": "zstd", "rowsperstrip": 4},
        {"compression": "lzma"},
        {"compression": "packbits", "metadata": None},
    ],
    ids=str,
)
def test_tiff_layouts_and_codecs(ndc, rng, form):
    for dtype in ["u1", "i2", "f4"]:
        for shape, planes in [
            ((3, 21, 37), {"photometric": "minisblack"}),
            ((2, 21, 37, 3), {"photometric": "rgb"}),
            ((3, 21, 37), {"photometric": "rgb", "planarconfig": "separate"}),
            ((21, 37, 5), {"photometric": "minisblack", "planarconfig": "contig"}),
        ]:
            tifffile.imwrite("a.tif", sample(rng, dtype, shape), **form, **planes)
            reads_as_tifffile(ndc, "a.tif")


def test_tiff_with_few_bits_or_jpeg(ndc, rng):
    for bits in [4, 12]:
        values = rng.integers(0, 2**bits, (5, 7)).astype("u1" if bits < 8 else "u2")
        tifffile.imwrite("a.tif", values, bitspersample=bits)
        reads_as_tifffile(ndc, "a.tif")
    Image.fromarray(rng.random((9, 21)) < 0.5).save("a.tif", compression="group4")
    reads_as_tifffile(ndc, "a.tif")
    smooth = np.broadcast_to(np.arange(64, dtype="u1")[:, None, None] * 3, (64, 48, 3))
    tifffile.imwrite("a.tif", smooth, compression="jpeg", tile=(32, 32))
    np.testing.assert_allclose(ndc.array("x", "a.tif"), tifffile.imread("a.tif"), atol=2)


def test_imagej_keeps_its_axes_and_pixel_size(ndc, rng):
    stack = sample(rng, "u2", (2, 3, 2, 9, 8))
    metadata = {"axes": "TZCYX", "unit": "um", "spacing": 1.5, "finterval": 0.1}
    tifffile.imwrite("a.tif", stack, imagej=True, resolution=(4, 8), metadata=metadata)
    reads_as_tifffile(ndc, "a.tif")
    with tifffile.TiffFile("copy.tif") as copy:
        assert copy.series[0].axes == "TZCYX" and copy.pages[0].resolution == (4, 8)
        assert [copy.imagej_metadata[key] for key in ["unit", "spacing"]] == ["um", 1.5]
    ndc.run("x[0, :, 1, ::2]", "a.tif", "-o", "part.tif")
    with tifffile.TiffFile("part.tif") as part:
        assert part.series[0].axes == "ZYX" and part.pages[0].resolution == (4, 4)
        assert_same(part.asarray(), stack[0, :, 1, ::2])


def test_ome_keeps_its_axes_and_pixel_size(ndc, rng):
    stack = sample(rng, "f4", (2, 3, 9, 8))
    metadata = {"axes": "CZYX", "PhysicalSizeX": 0.25, "Channel": {"Name": ["DAPI", "GFP"]}}
    tifffile.imwrite("a.ome.tif", stack, metadata=metadata, photometric="minisblack")
    reads_as_tifffile(ndc, "a.ome.tif")
    with tifffile.TiffFile("copy.tif") as copy:
        assert copy.series[0].axes == "CZYX" and "DAPI" in copy.ome_metadata
    for program, want, axes in [("x[1, :2]", stack[1, :2], "ZYX"), ("x > 0", stack > 0, "CZYX")]:
        ndc.run(program, "a.ome.tif", "-o", "b.ome.tif")
        with tifffile.TiffFile("b.ome.tif") as part:
            assert part.series[0].kind == "ome"
            assert_same(part.asarray(), want)
            assert part.series[0].axes == axes or want.dtype == bool


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("dtype, nodata", [("i2", "-9999"), ("f4", "-9999.9"), ("f8", "1e300")])
def test_nodata_is_not_averaged_silently(ndc, dtype, nodata, compression):
    image = np.array([[1, 2], [3, float(nodata)]], dtype)
    tags = [(42113, "s", 0, nodata, True)]
    tifffile.imwrite("a.tif", image, extratags=tags, compression=compression)
    assert b"GDAL_NODATA" in ndc.run("mean(x)", "a.tif").stderr
    assert not ndc.run("mean(x[0])", "a.tif").stderr
    assert not ndc.run("mean(x)", "a.tif", "--raw").stderr
    assert_same(ndc.array("x", "a.tif"), image)


def test_an_append_after_quick_ones_may_compress(ndc, rng):
    stack = sample(rng, "u2", (50, 200, 170))
    tifffile.imwrite("a.tif", stack)
    np.save("frame.npy", stack[0])
    ndc.run(
        "save('a.tif', x, append=True); save('a.tif', x, append=True, compress='gzip')", "frame.npy"
    )
    with tifffile.TiffFile("a.tif") as file:
        assert file.pages[0].compression == tifffile.COMPRESSION.ADOBE_DEFLATE
        assert_same(file.asarray(), stack[[*range(50), 0, 0]])


def test_notes_and_channel_names_are_kept(ndc, rng):
    stack = sample(rng, "u1", (2, 3, 6, 7))
    notes = {"Info": "µ = 1\n", "Labels": list("abcdef"), "Ranges": (0.0, 9.5) * 3}
    notes["LUTs"] = list(sample(rng, "u1", (3, 3, 256)))
    for order in "<>":
        tifffile.imwrite("a.tif", stack, imagej=True, byteorder=order, metadata=notes)
        ndc.run("x", "a.tif", "-o", "b.tif")
        with tifffile.TiffFile("b.tif") as copy:
            for name, value in notes.items():
                assert_same(copy.imagej_metadata[name], value)
    metadata = {"axes": "TCYX", "Channel": {"Name": ["DAPI", "GFP", "<RFP>"]}}
    tifffile.imwrite("a.ome.tif", stack, metadata=metadata, photometric="minisblack")
    ndc.run("x[:1]", "a.ome.tif", "--append", "-o", "a.ome.tif")
    ndc.run("x[:, ::-2, :3]", "a.ome.tif", "-o", "b.tif")
    with tifffile.TiffFile("b.tif") as part:
        channels = tifffile.xml2dict(part.ome_metadata)["OME"]["Image"]["Pixels"]["Channel"]
        assert [channel["Name"] for channel in channels] == ["<RFP>", "DAPI"]
    with tifffile.TiffWriter("pyramid.ome.tif") as file:
        file.write(stack[:, 0], subifds=1)
        file.write(stack[:, 0, ::2, ::2], subfiletype=1)
    assert "lost" in ndc.error("x", "pyramid.ome.tif", "--append", "-o", "pyramid.ome.tif")


def test_geotiff_follows_a_crop(ndc, rng):
    tags = [(33550, "d", 3, (30, 30, 0)), (33922, "d", 6, (0, 0, 0, 5000, 9000, 0))]
    tags += [(34735, "H", len(GEO_KEYS), GEO_KEYS), (42113, "s", 0, "-9999")]
    tifffile.imwrite("a.tif", sample(rng, "i2", (20, 30)), extratags=tags, metadata=None)

    def corner_and_steps(program):
        ndc.run(program, "a.tif", "-o", "b.tif")
        with tifffile.TiffFile("b.tif") as file:
            found = {tag.code: tag.value for tag in file.pages[0].tags}
        assert found[34735] == GEO_KEYS and found[42113] == "-9999"
        if 34264 in found:
            return [found[34264][n] for n in (3, 7, 0, 5)]
        (column, row, _, east, north, _), (across, down, _) = found[33922], found[33550]
        return [east - column * across, north + row * down, across, -down]

    assert corner_and_steps("x") == [5000, 9000, 30, -30]
    assert corner_and_steps("x[2:, 10:]") == [5300, 8940, 30, -30]
    assert corner_and_steps("x[::-1]") == [5000, 8400, 30, 30]
    assert corner_and_steps("x[::2, ::2]") == [4985, 9015, 60, -60]


def test_pages_of_other_shapes_are_not_dropped_silently(ndc, rng):
    first, second = sample(rng, "u1", (2, 6, 7)), sample(rng, "f4", (5, 5))
    tifffile.imwrite("a.tif", first)
    tifffile.imwrite("a.tif", second, append=True)
    assert b"2 series" in ndc.run("sum(x)", "a.tif").stderr
    assert_same(ndc.array("x", "a.tif:1"), second)
    tifffile.imwrite("b.tif", first)
    tifffile.imwrite("b.tif", np.ones_like(second), append=True)
    ndc.run("diff", "a.tif", "b.tif", status=1)
    ndc.run("diff", "a.tif", "a.tif", "--strict")
    assert "lost" in ndc.error("x", "a.tif:0", "--append", "-o", "a.tif")


@pytest.mark.parametrize(
    "form", [{}, {"imagej": True}, {"ome": True}, {"compression": "zlib"}], ids=str
)
def test_appending_to_a_stack(ndc, rng, form):
    stack = sample(rng, "u2", (5, 200, 170))
    tifffile.imwrite("a.tif", stack, metadata={"axes": "TYX"}, **form)
    ndc.run("x[:2]", "a.tif", "--append", "-o", "a.tif")
    np.save("frames.npy", stack)
    ndc.run("for i in range(60) { save('a.tif', x[i % 5], append=True) }", "frames.npy")
    with tifffile.TiffFile("a.tif") as file:
        assert file.series[0].axes == "TYX"
        assert_same(file.asarray(), np.concatenate([stack, stack[:2], *[stack] * 12]))


@pytest.mark.parametrize("form", [{}, {"compression": "zlib"}, {"metadata": None}], ids=str)
def test_a_truncated_tiff_is_an_error(ndc, rng, form):
    tifffile.imwrite("a.tif", sample(rng, "u2", (6, 50, 50)), **form)
    os.truncate("a.tif", os.path.getsize("a.tif") // 2)
    assert "truncated" in ndc.error("sum(x)", "a.tif")


def test_png(ndc, rng):
    for dtype in ["u1", "u2"]:
        for channels in [(), (2,), (3,), (4,)]:
            want = sample(rng, dtype, (9, 13, *channels))
            Path("a.png").write_bytes(imagecodecs.png_encode(want))
            assert_same(ndc.array("x", "a.png"), want)
    indexed = Image.fromarray(sample(rng, "u1", (9, 13, 3))).quantize(7)
    indexed.save("a.png")
    assert_same(ndc.array("x", "a.png"), np.array(indexed.convert("RGB")))
    assert_same(ndc.array("x", "a.png", "--raw"), np.array(indexed))
    indexed.save("b.png", save_all=True, append_images=[indexed.rotate(180)])
    assert b"animated" in ndc.run("sum(x)", "b.png").stderr
    os.truncate("a.png", os.path.getsize("a.png") - 20)
    assert "a.png" in ndc.error("sum(x)", "a.png")


def test_many_images(ndc, rng):
    stack = sample(rng, "u1", (3, 5, 6))
    for n, image in enumerate(stack):
        tifffile.imwrite(f"{n}.tif", image)
        Image.fromarray(image).save(f"{n}.png")
    assert_same(ndc.array("x", "*.tif"), stack)
    assert_same(ndc.array("x", "*.png"), stack)
    ndc.run("--each", "x", "*.png", "-o", "out/{stem}.tif")
    assert_same(tifffile.imread("out/2.tif"), stack[2])


@pytest.mark.parametrize("z_unit", [{"PhysicalSizeZUnit": "µm"}, {}])
def test_each_axis_may_have_a_unit_of_its_own(ndc, z_unit):
    stack = np.ones((5, 8, 9), "u2")
    sizes = {"PhysicalSizeX": 100, "PhysicalSizeXUnit": "nm", "PhysicalSizeZ": 2} | z_unit
    tifffile.imwrite("a.ome.tif", stack, metadata={"axes": "ZYX"} | sizes)
    ndc.run("x[:, 1:]", "a.ome.tif", "-o", "b.ome.tif")
    with tifffile.TiffFile("b.ome.tif") as file:
        pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
    assert (pixels["PhysicalSizeZ"], pixels["PhysicalSizeZUnit"]) == (2000, "nm")


def test_imagej_keeps_its_calibration(ndc):
    kept = {"unit": "nm", "cf": 0, "c0": -32768, "c1": 1, "vunit": "HU"}
    given = kept | {"axes": "ZYX", "zunit": "um", "spacing": 2, "xorigin": 5}
    tifffile.imwrite("a.tif", np.ones((5, 8, 9), "u2"), imagej=True, metadata=given)
    ndc.run("x[:, :, 1::2]", "a.tif", "-o", "b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert file.imagej_metadata.items() >= (kept | {"spacing": 2000, "xorigin": 2}).items()


def test_each_page_keeps_its_own_tags(ndc):
    def tags_in(name):
        with tifffile.TiffFile(name) as file:
            return [(page.description, page.tags.valueof("DateTime")) for page in file.pages]

    pages = [(f"time={number}", f"2020:01:01 00:00:0{number}") for number in range(3)]
    with tifffile.TiffWriter("a.tif") as file:
        for text, time in pages:
            file.write(np.ones((8, 9), "u2"), description=text, datetime=time, metadata=None)
    for index, want in {"2": pages[2:], "::-1": pages[::-1], ":, 1:": pages}.items():
        ndc.run(f"x[{index}]", "a.tif", "-o", "b.tif")
        assert tags_in("b.tif") == want
        assert tifffile.imread("b.tif").shape == eval(f"np.ones((3, 8, 9))[{index}]").shape
    ndc.run("x[0] + 1", "a.tif", "-o", "a.tif", "--append")
    ndc.run("x[1:]", "b.tif", "-o", "b.tif", "--append")
    assert tags_in("a.tif") == [*pages, ("", None)]
    assert tags_in("b.tif") == pages + pages[1:]


def test_one_array_does_not_overwrite_several_series(ndc):
    with tifffile.TiffWriter("a.tif") as file:
        file.write(np.ones((4, 9), "u2"))
        file.write(np.ones((5, 8, 9), "u2"))
    assert "--replace" in ndc.error("x * 2", "a.tif:0", "-o", "a.tif")
    assert tifffile.imread("a.tif", series=1).shape == (5, 8, 9)
    ndc.run("x * 2", "a.tif:0", "-o", "a.tif", "--replace")
    assert tifffile.imread("a.tif").max() == 2


def test_colours_that_cannot_be_kept_give_a_warning(ndc):
    tifffile.imwrite("a.tif", np.zeros((4, 5, 4), "u1"), photometric="separated")
    for program in ["x", "x[:2]"]:
        assert "will not look like" in ndc.error(program, "a.tif", "-o", "a.png", "--strict")
    with tifffile.TiffWriter("b.tif") as file:
        for level in [0, 65535]:
            file.write(
                np.zeros((4, 5), "u1"), colormap=np.full((3, 256), level, "u2"), metadata=None
            )
    assert "colour maps" in ndc.error("x", "b.tif", "-o", "c.tif", "--strict")


@pytest.mark.parametrize("shape, colour", [((2, 3), 7), ((2, 3, 3), (1, 2, 3))])
def test_a_png_keeps_its_transparent_colour(ndc, shape, colour):
    Image.fromarray(np.full(shape, colour, "u1")).save("a.png", transparency=colour)
    assert_same(ndc.array("x.attrs['transparency']", "a.png"), np.float64(colour))
    ndc.run("x[:1]", "a.png", "-o", "b.png")
    ndc.run("x + 1", "a.png", "-o", "c.png")
    with Image.open("b.png") as part, Image.open("c.png") as changed:
        assert part.info["transparency"] == colour
        assert "transparency" not in changed.info
