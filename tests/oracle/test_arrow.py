"""Arrow tensors, beside pyarrow."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from conftest import DTYPES, assert_same, sample

ARROW_DTYPES = [dtype for dtype in DTYPES if dtype[0] in "iuf"]
SHAPES = [(), (5,), (3, 4), (2, 0, 3), (2, 1, 3, 4)]


def write(path, array, names=None):
    with pa.OSFile(path, "wb") as file:
        pa.ipc.write_tensor(pa.Tensor.from_numpy(array, dim_names=names), file)


def read(path):
    return pa.ipc.read_tensor(pa.memory_map(path))


@pytest.mark.parametrize("dtype", ARROW_DTYPES)
def test_both_ways(ndc, rng, dtype):
    for shape in SHAPES:
        want = sample(rng, dtype, shape)
        write("in.arrow", want)
        assert_same(ndc.array("x", "in.arrow"), want)
        ndc.run("x.T", "in.arrow", "-o", "out.arrow")
        assert_same(read("out.arrow").to_numpy(), want.T)


def test_strides_and_names(ndc, rng):
    whole = rng.normal(size=(4, 6, 5))
    for want in [whole, np.asfortranarray(whole)]:
        write("in.arrow", want, ["time", "höhe", "x"])
        assert_same(ndc.array("x", "in.arrow"), want)
        facts = ndc.json("x.strides, x.dim_names, x.is_mutable", "in.arrow")
        assert facts == [list(read("in.arrow").strides), ["time", "höhe", "x"], False]
        ndc.run("x.max('time').T", "in.arrow", "-o", "out.arrow")
        assert read("out.arrow").dim_names == ["x", "höhe"]
        assert_same(read("out.arrow").to_numpy(), want.max(0).T)


@pytest.mark.parametrize("strides", [(8, 56, 24), (0, 8, 0), (64, 16, 8), (8, 96, 24)])
def test_strides_that_pyarrow_reads_and_never_writes(ndc, strides):
    write("in.arrow", np.arange(24.0).reshape(3, 2, 4))
    message = Path("in.arrow").read_bytes()
    usual = np.array([64, 32, 8]).tobytes()
    Path("in.arrow").write_bytes(message.replace(usual, np.array(strides).tobytes()))
    want = read("in.arrow").to_numpy()
    assert want.strides == strides
    assert_same(ndc.array("x[:, :, ::-2]", "in.arrow"), want[:, :, ::-2])


@pytest.mark.parametrize("open_writer", [pa.ipc.new_file, pa.ipc.new_stream])
def test_a_table_is_refused(ndc, open_writer):
    table = pa.table({"a": [1, 2]})
    with open_writer("table.arrow", table.schema) as writer:
        writer.write_table(table)
    assert "is an Arrow table" in ndc.error("x", "table.arrow")


def test_damaged_headers_never_crash(ndc, rng):
    write("good.arrow", np.arange(12.0).reshape(3, 4), ["a", "b"])
    message = Path("good.arrow").read_bytes()
    refused = 0
    for _ in range(150):
        damaged = bytearray(message)
        damaged[rng.integers(len(message) - 96)] = rng.integers(256)
        Path("bad.arrow").write_bytes(damaged)
        refused += ndc.run("x.sum()", "bad.arrow", status=(0, 2)).returncode == 2
    assert refused > 30
    for length in [6, 40, len(message) - 1]:
        Path("cut.arrow").write_bytes(message[:length])
        assert "truncated" in ndc.error("x", "cut.arrow")
