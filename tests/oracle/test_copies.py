"""Saving loses nothing, and what was not changed stays as it was."""

import os
import struct
import zipfile
from unittest import mock

import h5py
import ml_dtypes
import numpy as np
import pytest
import tables
from conftest import assert_same
from PIL import Image
from safetensors import deserialize
from safetensors.numpy import save_file


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_zip64_sizes_and_offsets(ndc, save):
    with mock.patch.object(zipfile, "ZIP64_LIMIT", 10):  # As for members past 2 GiB.
        save("a.npz", a=np.arange(9), b=np.arange(3))
    ndc.run("x.a + x.b[2]", "a.npz", "-o", "a.npz:c")
    assert_same(np.load("a.npz")["a"], np.arange(9))
    assert_same(np.load("a.npz")["c"], np.arange(9) + 2)


def test_more_members_than_a_plain_zip_counts(ndc, tmp_path):
    count = 65_540
    with zipfile.ZipFile("a.npz", "w") as archive:
        member = ndc.run("int8(1)", "-o", "-").stdout
        for number in range(count):
            archive.writestr(f"m{number}.npy", member)
    # Version 0.1 wrote no zip64 records, and a count that stops at 65,535.
    content = (tmp_path / "a.npz").read_bytes()
    (tmp_path / "old.npz").write_bytes(content[: content.rindex(b"PK\6\6")] + content[-22:])
    assert ndc.json(f"len(list(x)), x.m{count - 1}", "old.npz") == [count, 1]
    ndc.run("2", "-o", "old.npz:last")
    assert len(np.load("old.npz").files) == ndc.json("len(list(x))", "old.npz") == count + 1


@pytest.mark.parametrize("dtype", ["bfloat16", "float8_e5m2", "float8_e4m3fn"])
def test_small_floats_keep_their_bits(ndc, dtype, tmp_path):
    bits = np.arange(2**16, dtype="u2") if dtype == "bfloat16" else np.arange(256, dtype="u1")
    values = bits.view(getattr(ml_dtypes, dtype))
    save_file({"w": values}, "a.safetensors", {"format": "pt"})
    finite = np.flatnonzero(np.isfinite(values.astype("f4")))
    program = "x.v = x.w[::-1]; x.f = concatenate([x.w[isfinite(x.w)]]); x.n = x.w * 1; x"
    ndc.run(program, "a.safetensors", "-o", "b.safetensors")
    got = dict(deserialize((tmp_path / "b.safetensors").read_bytes()))
    for name, want in [("w", bits), ("v", bits[::-1]), ("f", bits[finite])]:
        assert bytes(got[name]["data"]) == want.tobytes()
    assert got["n"]["dtype"] == got["w"]["dtype"]
    ndc.run("diff", "b.safetensors:w", "b.safetensors:n")
    ndc.run("x.w", "a.safetensors", "-o", "b.h5:/w")
    with h5py.File("b.h5") as file:
        assert file["w"].id.get_type().get_size() == (2 if "e4m3" in dtype else bits.itemsize)
        np.testing.assert_array_equal(file["w"][:][finite], values.astype("f4")[finite])


def test_hdf5_storage_and_links(ndc):
    with h5py.File("a.h5", "w") as file:
        run = file.create_group("run")
        options = {"chunks": (2, 3), "maxshape": (None, 3), "fillvalue": 7, "fletcher32": True}
        run.create_dataset("v", data=np.eye(3), compression="gzip", compression_opts=8, **options)
        run["kind"] = np.array([1, 0], h5py.enum_dtype({"a": 0, "b": 1}, "i2"))
        run["hard"], run["root"] = run["v"], h5py.SoftLink("/")
        file["latest"], file["first"] = h5py.SoftLink("/run"), h5py.SoftLink("/run/kind")
        run["outside"], file["other"] = h5py.SoftLink("/other"), [5]
    ndc.run("x.extra = 1; x", "a.h5", "-o", "b.h5:/copy")
    ndc.run("x", "a.h5", "-o", "c.h5", "--strict")
    for path, top in [("b.h5", "/copy"), ("c.h5", "")]:
        with h5py.File(path) as file:
            v = file[f"{top}/run/v"]
            assert {name: getattr(v, name) for name in options} == options
            assert (v.compression_opts, v.shuffle) == (8, False) and v == file[f"{top}/run/hard"]
            assert file.get(f"{top}/latest", getlink=True).path == f"{top}/run"
            assert file.get(f"{top}/run/outside", getlink=True).path == f"{top}/other"
            assert h5py.check_enum_dtype(file[f"{top}/first"].dtype) == {"a": 0, "b": 1}
    ndc.run("del x.root; x", "a.h5:/run", "-o", "d.h5", "--compress", "none")
    with h5py.File("d.h5") as file:
        assert isinstance(file.get("outside", getlink=True), h5py.HardLink)
        assert (file["outside"][0], file["v"].compression) == (5, None)


def test_appending_leaves_old_rows_and_the_fill_value(ndc):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("lossy", data=[2.0, 2.3], chunks=(4,), maxshape=(None,), scaleoffset=1)
        file.create_dataset("filled", data=[1.0], fillvalue=-3)
    with h5py.File("a.h5") as file:
        before = file["lossy"][:].tolist()
    ndc.run("dict(lossy=[0.123456], filled=[5.])", "-o", "a.h5", "--append")
    with h5py.File("a.h5") as file:
        assert (file["lossy"][:].tolist(), file["filled"].fillvalue) == ([*before, 0.123456], -3)


def test_pytables_bools(ndc):
    with tables.open_file("a.h5", "w") as file:
        file.create_carray("/", "m", obj=np.array([True, False, True]))
        file.create_table("/", "t", np.array([(1, True), (2, False)], [("n", "i4"), ("ok", "?")]))
    assert ndc.json("arange(3)[x.m], x.t.n[x.t.ok]", "a.h5") == [[0, 2], [1]]
    ndc.run("x.m[1:]", "a.h5", "-o", "b.h5:/m")
    with tables.open_file("b.h5") as file:
        assert_same(file.root.m[:], [False, True])


@pytest.mark.parametrize(
    ("dtype", "channels"), [("u1", ()), ("u2", ()), ("u1", (3,)), ("u1", (4,))]
)
def test_png_keeps_values(ndc, rng, dtype, channels):
    image = rng.integers(0, np.iinfo(dtype).max, (3, 5000, *channels), dtype)
    np.save("a.npy", image)
    ndc.run("x", "a.npy", "-o", "a.png", "--strict")
    np.testing.assert_array_equal(np.array(Image.open("a.png")), image)


def test_prefixes_of_other_files(ndc, tmp_path):
    (tmp_path / "parts").mkdir()
    np.arange(2).tofile("parts/d.bin")
    np.full(2, 9).tofile("d.bin")
    layout = h5py.VirtualLayout((2,), "i8")
    layout[:] = h5py.VirtualSource("part.h5", "v", (2,))
    with h5py.File("a.h5", "w") as file, h5py.File("parts/part.h5", "w") as part:
        part["v"] = [3, 4]
        file.create_dataset("external", (2,), "i8", external=[("d.bin", 0, 16)])
        file.create_virtual_dataset("virtual", layout)
    for prefix in [str(tmp_path / "parts"), "${ORIGIN}/parts"]:
        ndc.environment |= {"HDF5_EXTFILE_PREFIX": prefix, "HDF5_VDS_PREFIX": prefix}
        assert ndc.json("x.external, x.virtual", "a.h5") == [[0, 1], [3, 4]]
    ndc.environment["HDF5_EXTFILE_PREFIX"] = "nowhere"
    assert "missing" in ndc.error("x.external", "a.h5")


def test_permissions_and_extended_attributes(ndc):
    # The owner and one more user. The mode's group bits are then the mask.
    entries = [(1, 6, -1), (2, 6, 12345), (4, 0, -1), (0x10, 6, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    attributes = {"system.posix_acl_access": acl, "user.note": b"mine"}
    ndc.run("save('shared.h5', 1); save('plain.npy', 1)")
    try:
        for name, value in attributes.items():
            os.setxattr("shared.h5", name, value)
        os.setxattr(".", "system.posix_acl_default", acl)
    except OSError as error:
        pytest.skip(f"this file system has no ACLs: {error}")
    ndc.run("save('shared.h5', 2); save('plain.npy', 2)")
    assert {name: os.getxattr("shared.h5", name) for name in attributes} == attributes
    assert "system.posix_acl_access" not in os.listxattr("plain.npy")
