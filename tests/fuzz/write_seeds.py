"""Writes the seeds in inputs/, with the packages of `make oracle`. Findings there are kept."""

import io
import struct
from collections.abc import Callable
from pathlib import Path

import h5py
import hdf5plugin
import ml_dtypes
import numpy as np
import pyarrow as pa
import safetensors.numpy
import scipy.io
import scipy.sparse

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


if __name__ == "__main__":
    write_numpy()
    write_tensors()
    write_matrices()
    write_texts()
    write_chunks()
