"""Runs jobs on 4 GB with `--memory 128M`, and checks their memory and, with NumPy, their results.

It needs 30 GB in $TMPDIR, and NumPy needs 16 GB of memory.
"""

import os
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from timing import Array, compute, in_child, in_data_folder, seconds_for

BUDGET_MIB = 128
ALLOWANCE_MIB = 64
SIDE = 22360
BAND = 50


@dataclass
class Job:
    program: str
    # Python that is true of ndc's result `r`. By default NumPy runs the same program.
    check: str = ""
    # How many times as long ten times the data may take, in growth.py.
    growth: float = 12
    suffix: str = ".npy"
    options: str = ""


JOBS = {
    "symmetric": Job("x + x.T"),
    "reshape": Job("x.T.reshape(-1)"),
    "rechunk": Job("x", suffix=".h5", options=f"--chunks {{side}},{BAND}"),
    "cumsum-0": Job("cumsum(x, axis=0)"),
    "cumsum-1": Job("cumsum(x, axis=1)"),
    "cumsum-flat": Job("cumsum(x)"),
    "mask": Job("x[x > 0]"),
    "gather-rows": Job("x[arange(len(x)) * 7919 % len(x)]"),
    "gather-elements": Job("x.ravel()[arange(x.size // 10) * 1000003 % x.size]"),
    "concatenate": Job("concatenate([x, x[:, :1000]], axis=1)"),
    "sort": Job("sort(x, axis=None)", growth=15),
    "sort-0": Job("sort(x, axis=0)", growth=15),
    "argsort": Job("argsort(x, axis=None)", "is_stable_order(x.ravel(), r)", 15),
    "median": Job("median(x)", growth=15),
    "median-0": Job("median(x, axis=0)", growth=15),
    "quantile": Job("quantile(x, [0.25, 0.75])", growth=15),
    "quantile-1": Job("quantile(x, 0.25, axis=1)", growth=15),
    "unique": Job("unique(x)", growth=15),
    "topk": Job(
        "topk(x.ravel(), 100).values",
        "array_equal(r, sort(partition(x, -100, None)[-100:])[::-1])",
        15,
    ),
    "histogram": Job("histogram(x, 64)[0]"),
    "product": Job("x @ x[:, :64]"),
}


def provide(side: int) -> None:
    """A square of whole numbers in float64, whose sums are exact in any order."""
    if Path(f"{side}.h5").exists():
        return
    random = np.random.default_rng(side)
    square = np.lib.format.open_memmap(f"{side}.npy", "w+", np.float64, (side, side))
    with h5py.File(f"{side}.h5", "w") as file:
        chunked = file.create_dataset("data", square.shape, square.dtype, chunks=(BAND, side))
        for start in range(0, side, BAND):
            rows = square[start : start + BAND]
            rows[...] = chunked[start : start + BAND] = random.integers(-(2**18), 2**18, rows.shape)


def is_stable_order(values: Array, order: Array) -> bool:
    """As many pairs of a value and its position, each above the last, are all of them in order."""
    for start in range(0, len(order), 10**7):
        positions = order[start : start + 10**7 + 1]
        rises = np.diff(values[positions])
        if positions.min() < 0 or not np.all((rises > 0) | (rises == 0) & (np.diff(positions) > 0)):
            return False
    return order.shape == values.shape


def is_exact(job: Job, source: str, output: str) -> bool:
    check = job.check or f"array_equal(r, {job.program})"
    return bool(compute(check, {"x": source, "r": output}, is_stable_order=is_stable_order))


def measure(ndc: str, job: Job, side: int) -> tuple[float, float]:
    """The time, and the peak of resident memory in MiB."""
    source, output = f"{side}{job.suffix}", f"out{job.suffix}"
    with open(source, "rb") as file:
        while file.read(2**24):  # This warms the page cache.
            pass
    command = ["time", "-f", "%M", "-o", "peak", ndc, job.program, source, "-o", output]
    command += ["--memory", f"{BUDGET_MIB}M", *job.options.format(side=side).split()]
    return seconds_for(command, output), int(Path("peak").read_text()) / 1024


def report(ndc: str, name: str, job: Job) -> bool:
    seconds, peak = measure(ndc, job, SIDE)
    exact = in_child(partial(is_exact, job, f"{SIDE}{job.suffix}", f"out{job.suffix}"))
    os.remove(f"out{job.suffix}")
    print(
        f"{name:16}{seconds:7.1f} s  peak {peak:4.0f} MiB  {'exact' if exact else 'WRONG'}",
        flush=True,
    )
    return exact and peak <= BUDGET_MIB + ALLOWANCE_MIB


def main() -> int:
    short = []
    with in_data_folder(__doc__) as options:
        provide(SIDE)
        for name, job in JOBS.items():
            if name.startswith(options.jobs) and not report(options.ndc, name, job):
                short.append(name)
    print("Short of target:", " ".join(short) or "none")
    return bool(short)


if __name__ == "__main__":
    sys.exit(main())
