"""Writes the seeds in inputs/, with the packages of `make oracle`. Findings there are kept."""

import io
import json
import struct
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import ml_dtypes
import netCDF4
import numcodecs
import numpy as np
import pyarrow as pa
import safetensors.numpy
import scipy.io
import scipy.sparse
import tifffile
import zarr
from astropy.io import fits
from PIL import Image

GRID = np.arange(12).reshape(3, 4)
RECORD = np.dtype([("id", ">u2"), ("at", [("x", "<f4"), ("y", "<f2", (2,))]), ("name", "<U3")])


def write(target: str, name: str, content: bytes) -> None:
    folder = Path(__file__).parent / "inputs" / target
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content)


def saved(save: Callable[..., object], *values: object, **options: object) -> bytes:
    stream = io.BytesIO()
    save(stream, *values, **options)
    return stream.getvalue()


def write_numpy() -> None:
    arrays = {
        "fortran": np.asfortranarray(GRID.astype(">f4")),
        "complex": np.array(1 + 2j),
        "empty": np.zeros((0, 3), bool),
        "bytes": np.array([b"ab", b"c"]),
        "records": np.ones(2, RECORD),
        "padded": np.ones(2, np.dtype([("a", "u1"), (("title", "b"), "f8")], align=True)),
    }
    for name, array in arrays.items():
        write("npy", name, saved(np.save, array))
    write("npz", "stored", saved(np.savez, **{"a": GRID, "g/b": arrays["records"]}))
    write("npz", "deflated", saved(np.savez_compressed, a=GRID, b=arrays["bytes"]))
    for form in ("csr", "csc", "coo"):
        matrix = scipy.sparse.coo_array(GRID % 3).asformat(form)
        write("npz", form, saved(scipy.sparse.save_npz, matrix, compressed=False))


def write_tensors() -> None:
    tensors = {"w": GRID.astype(np.int8), "b": np.ones(2, ml_dtypes.bfloat16)}
    write("safetensors", "two", safetensors.numpy.save(tensors, {"format": "pt"}))
    for name, array in {"named": GRID.astype("f4"), "fortran": GRID.astype("u2").T}.items():
        sink = pa.BufferOutputStream()
        names = ["y", "x"] if name == "named" else None
        pa.ipc.write_tensor(pa.Tensor.from_numpy(array, names), sink)
        write("arrow", name, sink.getvalue().to_pybytes())


def write_matrices() -> None:
    square = GRID[:, :3]
    matrices = {
        "dense": GRID / 2,
        "skew": square - square.T,
        "symmetric": scipy.sparse.coo_array(square + square.T),
        "hermitian": scipy.sparse.coo_array(square + square.T + 1j * (square - square.T)),
    }
    for name, matrix in matrices.items():
        write("mtx", name, saved(scipy.io.mmwrite, matrix))
    pattern = saved(scipy.io.mmwrite, scipy.sparse.coo_array(GRID % 2), field="pattern")
    write("mtx", "pattern", pattern)


def write_texts() -> None:
    write("csv", "numbers", b"# note\n1 2.5 -3e2\n4 nan 18446744073709551615\n")
    write(
        "csv",
        "quoted",
        b'\xef\xbb\xbfTitle\r\n\r\nid,"a ""b""",ok\r\n1,"x\ny",True\r\n2,,False\r\n',
    )
    write("csv", "european", b"sep=;\nday;mm;\n'=1;1,5;\nmo;2,25;\n;;\n")
    write("csv", "utf16", "é\tb\r1\t2\r".encode("utf-16"))


def write_chunks() -> None:
    filters = {
        "gzip": {"compression": "gzip"},
        "shuffle": {"shuffle": True},
        "lzf": {"compression": "lzf"},
        "blosc": hdf5plugin.Blosc(),
        "lz4": hdf5plugin.LZ4(nbytes=200),
        "zstd": hdf5plugin.Zstd(),
        **{f"bits-{c}": hdf5plugin.Bitshuffle(64, c) for c in ("none", "lz4", "zstd")},
    }
    values = np.arange(203, dtype="u2") // 16
    with h5py.File(io.BytesIO(), "w") as file:
        for name, options in filters.items():
            dataset = file.create_dataset(name, data=values, chunks=values.shape, **options).id
            number, _, parameters, _ = dataset.get_create_plist().get_filter(0)
            first_five = bytes(value % 256 for value in parameters).ljust(5, b"\0")[:5]
            head = struct.pack(">HH", number, values.nbytes) + first_five
            write("chunks", name, head + dataset.read_direct_chunk((0,))[1])


def write_classic_netcdf() -> None:
    for form in ["CLASSIC", "64BIT_OFFSET", "64BIT_DATA"]:
        with tempfile.NamedTemporaryFile() as scratch:
            with netCDF4.Dataset(scratch.name, "w", format=f"NETCDF3_{form}") as file:
                file.createDimension("time", None)
                file.createDimension("n", 4)
                file.createVariable("time", "f8", "time")[:] = range(3)
                file["time"].units = "days since 2000-01-01"
                file.createVariable("t", "i2", ("time", "n"), fill_value=5)[:] = GRID
                file["t"].scale_factor = 0.5
                file.createDimension("length", 2)
                file.createVariable("name", "S1", ("n", "length"))[:] = b"a"
            write("cdf", form.lower(), Path(scratch.name).read_bytes())


def write_images() -> None:
    stack = np.arange(24, dtype="u2").reshape(2, 2, 2, 3)
    forms: dict[str, dict[str, Any]] = {
        "shaped": {"compression": "lzw", "extratags": [(33550, "d", 3, (1, 1, 0))]},
        "tiled": {"tile": (16, 16), "compression": "zlib", "bigtiff": True, "metadata": None},
        "imagej": {"imagej": True, "byteorder": ">", "metadata": {"unit": "um"}},
        "ome": {"ome": True},
        "bits": {"bitspersample": 12},
    }
    for name, form in forms.items():
        write("tiff", name, saved(tifffile.imwrite, stack, photometric="minisblack", **form))
    grey = Image.fromarray(GRID.astype("u1"))
    for mode in ["L", "P", "RGBA"]:
        write("png", mode.lower(), saved(grey.convert(mode).save, "png", bits=4))


def write_fits() -> None:
    scaled = fits.PrimaryHDU(GRID.astype("i2"))
    scaled.header.update({"BSCALE": 0.5, "BLANK": 3, "LONG": "text " * 20, "HISTORY": "made"})
    rows = np.ones(2, [("n", "u2"), ("ok", "?"), ("name", "S3"), ("grid", "f4", (2, 2))])
    hdus = {
        "scaled": scaled,
        "tiles": fits.CompImageHDU(GRID.astype("i4")),
        "table": fits.BinTableHDU(rows, name="CAT"),
        "ascii": fits.TableHDU.from_columns([fits.Column("x", "E9.2", array=[0.5])]),
    }
    for name, hdu in hdus.items():
        write("fits", name, saved(hdu.writeto))


def write_matlab() -> None:
    content = {"a": GRID.astype("i2"), "z": 1j, "s": {"word": "é", "on": True}}
    content |= {"m": scipy.sparse.csc_array(GRID % 2 / 2), "c": np.array(["x", 1.5], object)}
    for name in ["plain", "compressed"]:
        write("matlab", name, saved(scipy.io.savemat, content, do_compression=name != "plain"))


def write_zarr() -> None:
    filters = [numcodecs.FixedScaleOffset(1, 2, "f8", "i2"), numcodecs.Delta("i2")]
    transpose = zarr.codecs.TransposeCodec(order=(1, 0))
    forms: dict[str, dict[str, Any]] = {
        "filters": {"dtype": "f8", "zarr_format": 2, "filters": filters, "order": "F"},
        "blosc": {"dtype": ">u2", "zarr_format": 2, "compressors": numcodecs.Blosc()},
        "records": {"dtype": [("a", "i1"), ("b", "U2")], "zarr_format": 2, "compressors": None},
        "shards": {"dtype": "f4", "shards": (4, 4), "filters": [transpose], "compressors": None},
        "strings": {"dtype": str, "compressors": None, "dimension_names": ["y", "x"]},
        "dates": {"dtype": "M8[s]", "attributes": {"a": [[1.5]], "b": {"c": None}}},
    }
    for name, form in forms.items():
        store: dict[str, Any] = {}
        array = zarr.create_array(store, shape=GRID.shape, chunks=(2, 4), **form)
        array[...] = GRID.astype(form["dtype"])
        key, chunk = (".zarray", "0.0") if "zarr_format" in form else ("zarr.json", "c/0/0")
        text = json.dumps(json.loads(store[key].to_bytes()), separators=(",", ":"))
        head = f"{form.get('zarr_format', 3)}{text}\0".encode()
        write("zarr", name, head + store[chunk].to_bytes())


if __name__ == "__main__":
    write_numpy()
    write_tensors()
    write_matrices()
    write_texts()
    write_chunks()
    write_classic_netcdf()
    write_images()
    write_fits()
    write_matlab()
    write_zarr()
