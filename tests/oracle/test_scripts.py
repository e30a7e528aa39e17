"""Loops, stacks and pictures, against NumPy and an independent decoding of PNG."""

import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest


def read_png(path):
    data, body, place = Path(path).read_bytes(), b"", 8
    while place < len(data):
        length, kind = struct.unpack_from(">I4s", data, place)
        body += data[place + 8 : place + 8 + length] * (kind == b"IDAT")
        place += length + 12
    width, height = struct.unpack_from(">II", data, 16)
    rows = np.frombuffer(zlib.decompress(body), np.uint8).reshape(height, -1).astype(int)
    pixels = np.zeros((height + 1, width + 1, 3), int)
    for row, column in np.ndindex(height, width):
        left, up, corner = pixels[row + 1, column], pixels[row, column + 1], pixels[row, column]
        near = np.array([left, up, corner])
        paeth = np.choose(abs(near - (left + up - corner)).argmin(0), near)
        guess = [0, left, up, (left + up) // 2, paeth][rows[row, 0]]
        pixels[row + 1, column + 1] = (rows[row, 1 + 3 * column : 4 + 3 * column] + guess) % 256
    return pixels[1:, 1:]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    "body",
    [
        "u[1:-1] = (u[2:] + u[:-2]) / 2",
        "u[1:-1, 1:-1] += (u[2:, 1:-1] + u[1:-1, :-2] - 2 * u[1:-1, 1:-1]) / 3; u[0] = u[-1]",
        "u = (np.roll(u, 1, 0) + np.roll(u, -1, 1)) / 2; u[u > 0.6] = 0.1",
        "u[i % 30, i % 20] = u[i % 7, 3] / 4 + 1; u[::-2] *= 0.75",
    ],
)
def test_loops_give_the_bits_of_numpy(ndc, rng, dtype, body):
    names = {"np": np, "u": rng.random((30, 20)).astype(dtype)}
    np.save("u.npy", np.asfortranarray(names["u"]))
    exec(f"for i in range(200): {body}", names)
    got = ndc.array(f"for i in range(200) {{ {body} }}; u", "u=u.npy")
    assert got.tobytes() == names["u"].tobytes()


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_dividing_by_a_power_of_two_is_exact_at_the_edges(ndc, dtype):
    info = np.finfo(dtype)
    x = np.array([info.max, info.tiny, 3 * info.smallest_subnormal, -0.0, np.inf, 1 / 3], dtype)
    np.save("x.npy", x)
    for divisor in [2, 0.25, 1024]:
        with np.errstate(all="ignore"):
            assert ndc.array(f"x / {divisor}", "x.npy").tobytes() == (x / divisor).tobytes()


@pytest.mark.parametrize("length", [2**19, 3**12, 31 * 9240, 200_003])
def test_long_fourier_transforms(ndc, rng, length):
    x = rng.normal(size=length) + 1j * rng.normal(size=length)
    np.save("x.npy", x)
    np.testing.assert_allclose(ndc.array("fft.fft(x)", "x.npy"), np.fft.fft(x), rtol=0, atol=2e-11)


def test_a_stack_of_files_in_any_layout(ndc, rng):
    parts = [rng.integers(100, size=(9, 7)).astype(dtype) for dtype in ["u1", ">i2", "f4"] * 4]
    for number, part in enumerate(parts):
        with open(f"part{number}.dat", "wb") as file:
            np.save(file, np.asfortranarray(part) if number % 2 == 0 else part)
        if number % 5 == 1:
            with h5py.File(f"part{number}.dat", "w") as file:
                file.create_dataset("a", data=part, chunks=(4, 3), compression="gzip")
    x = np.stack(parts)
    for program in ["x", "x[::-3, 2:, ::2].T", "np.median(x, axis=0)", "x.max(axis=(0, 2))"]:
        got, want = ndc.array(program, "part*.dat"), eval(program, {"np": np, "x": x})
        np.testing.assert_array_equal(got, want, strict=True)


def test_png_pixels(ndc, rng):
    photograph = rng.integers(256, size=(12, 17, 3), dtype=np.uint8)
    np.save("x.npy", photograph)
    ndc.run("x", "x.npy", "-o", "x.png")
    np.testing.assert_array_equal(read_png("x.png"), photograph)

    ndc.run("a = arange(200.0).reshape(10, 20); a[0, 0] = 1e30; a[9, 0] = nan; a", "-o", "x.png")
    pixels = read_png("x.png")
    assert pixels[9, 0].tolist() == [168, 168, 168]
    assert (np.diff(pixels[:, 10, 1]) > 0).all(), "a hot pixel must leave the others their contrast"
