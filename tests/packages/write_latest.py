"""Writes latest.h5, with the types that HDF5 1.10 cannot read. It needs h5py on HDF5 2."""

from pathlib import Path

import h5py
import numpy as np

VALUES = np.array([1 + 2j, -3.5j, 4])

with h5py.File(Path(__file__).with_name("latest.h5"), "w", libver="latest") as file:
    for name, stored, values in [
        ("double", h5py.h5t.COMPLEX_IEEE_F64LE, VALUES),
        ("single", h5py.h5t.COMPLEX_IEEE_F32BE, VALUES.astype(">c8")),
        ("half", h5py.h5t.COMPLEX_IEEE_F16LE, VALUES.view("f8").astype("f2")),
    ]:
        dataset = h5py.h5d.create(file.id, name.encode(), stored, h5py.h5s.create_simple((3,)))
        dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, values, mtype=stored)
    h5py.h5t.COMPLEX_IEEE_F64LE.copy().commit(file.id, b"double_type")
    native = file["double_type"]
    file.create_dataset(
        "packed", data=VALUES, dtype=native, chunks=(2,), maxshape=(None,), compression="gzip"
    )
    file["packed"].attrs.create("gain", 2 - 1j, dtype=native)
    file["records"] = np.array([(1, 0.5), (2, 1.5)], [("id", "i4"), ("mass", "f8")])
    colour = h5py.enum_dtype({"red": 1, "green": 2}, "u1")
    file.create_dataset("colours", data=[2, 1, 2], dtype=colour)
    file["flags"] = np.array([True, False])
