"""Times grouped, rolling and weighted reductions beside xarray with flox, and a 3 GB anomaly."""

import argparse
import os
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr
from timing import in_child, in_data_folder, seconds_for

# Each has the least ratio of xarray's time to ndc's.
JOBS = {
    "anomaly": ('x.tas.groupby("time.month") - x.tas.groupby("time.month").mean()', 4),
    "monthly": ('x.tas.resample(time="MS").mean()', 4),
    "rolling": ("x.tas.rolling(time=31, center=True).mean()", 3),
    "area-mean": ('x.tas.weighted(np.cos(np.deg2rad(x.lat))).mean(("lat", "lon"))', 3),
}
YEARS = range(1991, 2021)
BUDGET_MIB = 256


def provide(path: str, start: str, days: int, step: float) -> None:
    if Path(path).exists():
        return
    lat, lon = np.arange(step / 2 - 90, 90, step), np.arange(0, 360, step)
    axes = {"time": xr.date_range(start, periods=days), "lat": lat, "lon": lon}
    random = np.random.default_rng(list(path.encode()))
    tas = 285 + random.standard_normal((days, len(lat), len(lon)), np.float32)
    xr.Dataset({"tas": (tuple(axes), tas)}, axes).to_netcdf(path)


def peer_seconds(program: str) -> float:
    eval(program, {"np": np, "x": xr.load_dataset("decade.nc").isel(lat=[0, 1])})  # Numba compiles.
    Path("peer.npy").unlink(missing_ok=True)
    start = time.perf_counter()
    np.save("peer.npy", eval(program, {"np": np, "x": xr.load_dataset("decade.nc")}).values)
    return time.perf_counter() - start


def is_fast_enough(options: argparse.Namespace, name: str) -> bool:
    program, target = JOBS[name]
    in_child(partial(provide, "decade.nc", "2000", 3650, 2.0))
    os.sync()
    command = [options.ndc, program, "decade.nc", "-o", "out.npy"]
    pairs = [
        (seconds_for(command, "out.npy"), in_child(partial(peer_seconds, program)))
        for _ in range(options.runs)
    ]
    np.testing.assert_allclose(np.load("out.npy"), np.load("peer.npy"), 1e-3, 1e-3)
    ours, theirs = min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)
    print(
        f"{name:20} ndc {1000 * ours:7.1f} ms  xarray {1000 * theirs:7.1f} ms"
        f"{theirs / ours:8.2f}x  target {target}x",
        flush=True,
    )
    return theirs / ours >= target


def keeps_to_the_budget(options: argparse.Namespace) -> bool:
    for year in YEARS:
        in_child(partial(provide, f"tas_{year}.nc", str(year), 366 if year % 4 == 0 else 365, 1.0))
    os.sync()
    program = 'g = open_mfdataset("tas_*.nc").tas.groupby("time.month"); g - g.mean()'
    command = [options.ndc, program, "-o", "out.nc", "--memory", f"{BUDGET_MIB}M"]
    seconds = seconds_for(["time", "-f", "%M", "-o", "peak.txt", *command], "out.nc")
    peak = int(Path("peak.txt").read_text()) / 1024
    row = xr.concat([xr.open_dataset(f"tas_{year}.nc").tas[:, 77].load() for year in YEARS], "time")
    months = row.astype(float).groupby("time.month")
    with xr.open_dataset("out.nc") as result:
        np.testing.assert_allclose(result.tas[:, 77], months - months.mean(), atol=1e-4)
    os.remove("out.nc")
    print(f"{'thirty-years':20} ndc {1000 * seconds:7.1f} ms  peak {peak:.0f} MiB of {BUDGET_MIB}")
    return peak <= BUDGET_MIB


if __name__ == "__main__":
    with in_data_folder(__doc__) as chosen:
        met = [is_fast_enough(chosen, name) for name in JOBS if name.startswith(chosen.jobs)]
        if "thirty-years".startswith(chosen.jobs):
            met.append(keeps_to_the_budget(chosen))
        sys.exit(not all(met))
