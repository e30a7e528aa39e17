"""FITS files that astropy writes, and what it makes of ndc's."""

import os
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS
from conftest import assert_same, sample

IMAGE_DTYPES = ["u1", "i1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


def verified(path, number=0):
    with fits.open(path, memmap=False, checksum=True) as file:
        file.verify("exception")
        return file[number].data, file[number].header


@pytest.mark.parametrize("name", ["a.fits", "a.fits.gz"])
def test_every_dtype_both_ways(ndc, rng, name):
    for dtype in IMAGE_DTYPES:
        want = sample(rng, dtype, (3, 5, 7))
        fits.writeto(name, want, overwrite=True, checksum=True)
        assert_same(ndc.array("x", name), want)
        ndc.run("x[::-1]", name, "-o", name)
        assert_same(verified(name)[0], want[::-1])
        ndc.run("x", name, "-o", "tiles.fits", "--compress", "gzip", "--replace")
        assert_same(verified("tiles.fits", -1)[0], want[::-1])
        assert_same(ndc.array("x", "tiles.fits:1"), want[::-1])


def test_scaling_and_blanks(ndc, rng):
    for dtype in ["u1", "i2", "i4", "f4"]:
        for cards in [{"BSCALE": 0.3, "BZERO": 10.5}, {"BLANK": 7}, {"BZERO": 3, "BLANK": 7}]:
            if dtype == "f4" and "BLANK" in cards:
                continue
            hdu = fits.PrimaryHDU(rng.integers(0, 12, (4, 6)).astype(dtype))
            hdu.header.update(cards)
            hdu.writeto("a.fits", overwrite=True)
            want = fits.getdata("a.fits", memmap=False)
            assert_same(ndc.array("x", "a.fits"), want)
            ndc.run("x", "a.fits", "-o", "b.fits", "--replace")
            assert_same(verified("b.fits")[0], want)
            assert fits.getheader("b.fits")["BITPIX"] == fits.getheader("a.fits")["BITPIX"]
            ndc.run("x * 1000", "a.fits", "-o", "b.fits")
            np.testing.assert_allclose(verified("b.fits")[0], want * 1000, rtol=1e-6)
            ndc.run("x", "a.fits", "-o", "b.nc", "--replace")
            assert_same(ndc.array("x", "b.nc:/data"), want)


@pytest.mark.parametrize("codec", ["RICE_1", "GZIP_1", "GZIP_2", "HCOMPRESS_1", "PLIO_1"])
def test_tile_compression(ndc, rng, codec):
    for dtype in ["i2", "i4"] + ["u2", "f4", "f8"] * (codec != "PLIO_1"):
        values = (rng.random((40, 50)) * 1000).astype(dtype)
        if dtype[0] == "f" and codec != "HCOMPRESS_1":
            values[3, 4] = np.nan
        hdu = fits.CompImageHDU(values, compression_type=codec, tile_shape=(16, 20), name="SCI")
        hdu.writeto("a.fits", overwrite=True)
        want = fits.getdata("a.fits")
        assert_same(ndc.array("x", "a.fits:SCI"), want)
        ndc.run("x", "a.fits", "-o", "b.fits", "--replace")
        assert_same(verified("b.fits", "SCI")[0], want)


def test_headers_are_kept(ndc):
    header = fits.Header({"EXPTIME": 30.0, "N": -3, "OK": True, "WHO": "O'Neil", "EMPTY": ""})
    header["GAIN"] = (1.5e-30, "electrons per count")
    header["LONG"] = "a long string, " * 12 + "at last"
    header["HIERARCH ESO DET CHIP"] = 2
    header["HISTORY"], header["HISTORY"], header["COMMENT"] = "one", "two", "three"
    fits.writeto("a.fits", np.ones((2, 2), "f4"), header)
    assert ndc.json("x.attrs['ESO DET CHIP']", "a.fits") == 2
    ndc.run("x[:1]", "a.fits", "-o", "b.fits")
    got = verified("b.fits")[1]
    for key in header:
        assert str(got[key]) == str(header[key])
    assert got.comments["GAIN"] == "electrons per count"


def test_repeated_keywords_and_names_are_kept(ndc):
    header = fits.Header([("DP1", "NAXES: 2"), ("DP1", "AXIS.1: 1"), ("N", 1), ("N", "x" * 90)])
    hdus = [fits.ImageHDU(np.ones(2), header, "A") for _ in range(2)]
    fits.HDUList([fits.PrimaryHDU(), *hdus]).writeto("a.fits")
    ndc.run("x", "a.fits", "-o", "b.fits")
    assert fits.FITSDiff("a.fits", "b.fits", ignore_comments=["*"]).identical
    assert b"loses its header" in ndc.run("x * 2", "a.fits:1", "-o", "a.fits:1").stderr
    assert not ndc.run("x[...] = x * 2; x", "a.fits:2", "-o", "a.fits:2").stderr
    assert verified("a.fits", 2)[1]["DP1.AXIS.1"] == 1


def test_a_null_among_integers_is_not_averaged_silently(ndc):
    column = fits.Column("n", "J", null=999, array=[1, 999])
    fits.BinTableHDU.from_columns([column]).writeto("a.fits")
    assert b"TNULL" in ndc.run("mean(x.n)", "a.fits:1").stderr


def test_tables(ndc, rng):
    fields = [(dtype, dtype) for dtype in [*IMAGE_DTYPES, "c8"] if dtype != "i1"]
    table = np.zeros(5, [*fields, ("ok", "?"), ("name", "S6"), ("grid", "f4", (2, 3))])
    for name in table.dtype.names:
        table[name] = rng.integers(0, 3, table[name].shape)
    hdu = fits.BinTableHDU(table, name="CAT")
    hdu.columns["f4"].unit = "Jy"
    columns = [fits.Column("n", "I5", array=[1, -2]), fits.Column("x", "E12.4", array=[0.5, 3])]
    fits.HDUList([fits.PrimaryHDU(), hdu, fits.TableHDU.from_columns(columns)]).writeto("a.fits")
    ndc.run("x", "a.fits", "-o", "b.fits")
    got = verified("b.fits", "CAT")[0]
    for name in table.dtype.names:
        want = table[name].astype(str) if name == "name" else table[name]
        assert_same(ndc.array(f"x.CAT['{name}']", "a.fits"), want)
        assert_same(got[name], want)
    assert got.columns["f4"].unit == "Jy"
    assert ndc.array("x.n + x.x", "a.fits:2").tolist() == [1.5, 1]
    ndc.run("x[x.ok]", "a.fits:CAT", "-o", "c.fits")
    assert_same(verified("c.fits", 1)[0]["u2"], table["u2"][table["ok"]])


def test_saving_one_hdu_leaves_the_others(ndc, rng):
    images = [sample(rng, "i2", (4, 5)) for _ in range(3)]
    hdus = [fits.ImageHDU(image, name="SCI", ver=n + 1) for n, image in enumerate(images)]
    primary = fits.PrimaryHDU(header=fits.Header({"OBJECT": "M 13"}))
    fits.HDUList([primary, *hdus]).writeto("a.fits", checksum=True)
    assert_same(ndc.array("x", "a.fits:sci"), images[0])
    assert_same(ndc.array("x", "a.fits:SCI,3"), images[2])
    ndc.run("x", "a.fits", "-o", "b.fits")
    assert not fits.FITSDiff("a.fits", "b.fits", ignore_keywords=["*SUM"]).diff_hdu_count
    assert_same(verified("b.fits", ("SCI", 2))[0], images[1])
    ndc.run("x * 1.5", "a.fits:2", "-o", "a.fits:2")
    ndc.run("arange(3)", "-o", "a.fits:NEW")
    assert verified("a.fits")[1]["OBJECT"] == "M 13"
    assert_same(verified("a.fits", ("SCI", 2))[0], images[1] * 1.5)
    assert_same(verified("a.fits", 3)[0], images[2])
    assert_same(verified("a.fits", "NEW")[0], np.arange(3))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "matrix",
    [
        {"CDELT1": -0.01, "CDELT2": 0.02},
        {"CDELT1": -0.01, "CDELT2": 0.02, "CROTA2": 20.0},
        {"CDELT1": -0.01, "CDELT2": 0.02, "PC1_1": 0.9, "PC1_2": 0.2, "PC2_1": -0.1},
        {"CD1_1": -0.01, "CD1_2": 0.002, "CD2_1": 0.001, "CD2_2": 0.01},
        {"CD1_1": -0.01, "CD2_2": 0.01, "A_ORDER": 2, "B_ORDER": 2, "A_2_0": 1e-3, "B_1_1": 2e-3},
    ],
    ids=str,
)
def test_world_coordinates_stay_true_or_go(ndc, matrix):
    suffix = "-SIP" * ("A_ORDER" in matrix)
    cards = {"CTYPE1": "RA---TAN" + suffix, "CTYPE2": "DEC--TAN" + suffix}
    cards |= {"CRPIX1": 5.0, "CRPIX2": 7.5, "CRVAL1": 250.0, "CRVAL2": 36.0} | matrix
    fits.writeto("a.fits", np.arange(200).reshape(10, 20), fits.Header(cards))
    before = WCS(fits.getheader("a.fits"))
    kept = ["x[2:, 3:9]", "x[::-1]", "x[1::2, ::-3]", "flip(x, 1)", "x[1:][:, 2:][::-1]"]
    others = ["x.T", "rot90(x)", "roll(x, 3)", "x[[3, 1, 2]]", "x.reshape(20, 10)", "sort(x[::-1])"]
    for program in kept + others + ["(x + 0)[2:]", "pad(x, 1)", "x[2:].astype(int32)"]:
        warnings = ndc.run(program, "a.fits", "-o", "b.fits", "--replace").stderr
        numbers, header = verified("b.fits")
        if "CRPIX1" not in header:
            assert program not in kept
            assert b"warning" in warnings or program not in ["x.T", "x[[3, 1, 2]]"]
            continue
        rows, columns = np.indices(numbers.shape)
        got = WCS(header).all_pix2world(columns, rows, 0)
        want = before.all_pix2world(numbers % 20, numbers // 20, 0)
        np.testing.assert_allclose(got, want, atol=1e-9, err_msg=program)


def test_names_are_plain(ndc):
    fits.writeto("a.fits", np.arange(6).reshape(2, 3))
    assert "a.fits[0]" in ndc.error("x", "a.fits[0][1:1,1:1]")
    for name in ["b[1].fits", "!c.fits", "d.fits(e.fits)"]:
        os.link("a.fits", name)
        assert ndc.array(f"sum(load('{name}'))") == 15
    assert not Path("e.fits").exists()


def test_a_truncated_file_is_an_error(ndc, rng):
    for hdu in [fits.ImageHDU, fits.CompImageHDU]:
        hdu(sample(rng, "i4", (100, 100))).writeto("a.fits", overwrite=True)
        os.truncate("a.fits", 20000)
        assert "truncated" in ndc.error("sum(x)", "a.fits:1")


def test_appended_rows_leave_the_columns_their_units_and_gaps(ndc):
    Table({"n": np.ma.array([1, 2], mask=[0, 1]), "f": [1.0, 2]}, units={"f": "Jy"}).write("t.fits")
    ndc.run("x[:1]", "t.fits:1", "-o", "t.fits:1", "--append")
    table = Table.read("t.fits")
    assert table["n"].tolist() == [1, None, 1] and table["f"].unit == "Jy"
    other = "t = x[:1]; t.f = t.f.assign_attrs(units='mJy'); t"
    assert "mJy" in ndc.error(other, "t.fits:1", "-o", "t.fits:1", "--append")


def test_an_hdu_without_a_name_moves_up(ndc):
    images = [fits.ImageHDU(np.ones((2, 2)), name="B"), fits.ImageHDU(np.zeros((2, 3)))]
    fits.HDUList([fits.PrimaryHDU(), *images]).writeto("a.fits")
    ndc.run("del x['B']; x", "a.fits", "-o", "a.fits", "--replace")
    with fits.open("a.fits") as file:
        assert [hdu.shape for hdu in file] == [(), (2, 3)]


def test_a_copy_keeps_cards_that_are_complex_or_have_no_value(ndc):
    header = fits.Header([("GAIN", 1 + 2j, "complex"), ("UNKNOWN", None, "not yet")])
    header.append(("", "A heading"), end=True)
    header.append(("LAST", 1), end=True)
    fits.writeto("a.fits", np.ones((2, 2)), header)
    ndc.run("x", "a.fits", "-o", "b.fits")
    copy = verified("b.fits")[1]
    assert copy["GAIN"] == 1 + 2j and copy["UNKNOWN"] is None
    assert copy.comments["UNKNOWN"] == "not yet" and list(copy[""]) == ["A heading"]
