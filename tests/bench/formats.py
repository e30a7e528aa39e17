"""Times jobs on Zarr, TIFF and classic netCDF beside each format's own library."""

import os
import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import netCDF4
import numpy as np
import tensorstore
import tifffile
import zarr
from inputs import frames, provide
from timing import Array, in_child, in_data_folder, seconds_for

CHUNKS = (8, 256, 256)


def write_inputs() -> None:
    provide("frames.npy")
    if Path("classic.nc").exists():
        return
    random = np.random.default_rng(1)
    stack = frames(random)
    zarr.create_array("frames.zarr", data=stack, chunks=CHUNKS, overwrite=True)
    tifffile.imwrite("frames.tif", stack, compression="zlib", predictor=True)
    with netCDF4.Dataset("classic.nc", "w", format="NETCDF3_64BIT_OFFSET") as file:
        for name, length in {"time": None, "lat": 90, "lon": 180}.items():
            file.createDimension(name, length)
        file.createVariable("time", "f8", "time")[:] = np.arange(3650)
        tas = file.createVariable("tas", "f4", ("time", "lat", "lon"))
        tas[:] = random.standard_normal((3650, 90, 180), np.float32)


def zarr_mean() -> Array:
    return np.asarray(zarr.open_array("frames.zarr")[...].mean(0))


def tifffile_mean() -> Array:
    return np.asarray(tifffile.imread("frames.tif", maxworkers=os.cpu_count()).mean(0))


def tensorstore_mean() -> Array:
    store = {"driver": "zarr3", "kvstore": {"driver": "file", "path": "frames.zarr"}}
    return np.asarray(tensorstore.open(store).result().read().result().mean(0))


def zarr_save() -> Array:
    shifted = (stack := np.load("frames.npy", mmap_mode="r")) - stack.min()
    zarr.create_array("peer.zarr", data=shifted, chunks=CHUNKS)
    return np.asarray(shifted)


def netcdf_maximum() -> Array:
    with netCDF4.Dataset("classic.nc") as file:
        file.set_auto_mask(False)
        return np.asarray(file["tas"][:].max(0))


MEAN = "mean(x, axis=0)"
# The target, ndc's arguments, and the peers.
JOBS: dict[str, tuple[float, list[str], dict[str, Callable[[], Array]]]] = {
    "zarr-read": (
        1.3,
        [MEAN, "frames.zarr", "-o", "out.npy"],
        {"zarr": zarr_mean, "tensorstore": tensorstore_mean},
    ),
    "zarr-write": (
        1.2,
        ["x - x.min()", "frames.npy", "--chunks", "8,256,256", "-o", "out.zarr"],
        {"zarr": zarr_save},
    ),
    "tiff-read": (
        1.3,
        [MEAN, "frames.tif", "-o", "out.npy"],
        {"tifffile": tifffile_mean},
    ),
    "classic-read": (
        2.5,
        ["max(x.tas, axis=0)", "classic.nc", "-o", "out.npy"],
        {"netCDF4": netcdf_maximum},
    ),
}


def peer_seconds(peer: Callable[[], Array], ours: str) -> float:
    """Also compares the results."""
    start = time.perf_counter()
    want = peer()
    seconds = time.perf_counter() - start
    np.testing.assert_array_equal((np.load if ours.endswith(".npy") else zarr.load)(ours), want)
    return seconds


def main() -> int:
    short = []
    with in_data_folder(__doc__) as options:
        in_child(write_inputs)
        os.sync()
        for name, (target, arguments, peers) in JOBS.items():
            if not name.startswith(options.jobs):
                continue
            ours, theirs = [], []
            for _ in range(options.runs):
                for folder in ["out.zarr", "peer.zarr"]:
                    shutil.rmtree(folder, ignore_errors=True)
                ours.append(seconds_for([options.ndc, *arguments], arguments[-1]))
                for label, peer in peers.items():
                    theirs.append((in_child(partial(peer_seconds, peer, arguments[-1])), label))
            seconds, label = min(theirs)
            print(
                f"{name:14} ndc {1000 * min(ours):7.1f} ms  {label:12}{1000 * seconds:7.1f} ms"
                f"{seconds / min(ours):8.2f}x  target {target}x"
            )
            if seconds / min(ours) < target:
                short.append(name)
    print("Short of target:", " ".join(short) or "none")
    return bool(short)


if __name__ == "__main__":
    sys.exit(main())
