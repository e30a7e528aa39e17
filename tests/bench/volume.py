"""Filters and labels a 4 GB volume with `--memory 256M`, and checks the results with SciPy.

It needs 14 GB in $TMPDIR, and SciPy needs 12 GB of memory.
"""

import os
import sys
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage
from timing import compute, in_child, in_data_folder, seconds_for

BUDGET_MIB = 256
SIDE = 1000
JOBS = {"gaussian": "ndimage.gaussian_filter(x, 3)", "label": "ndimage.label(x > 0.75)[0]"}


def provide() -> None:
    """Noise, which has the most objects."""
    random = np.random.default_rng(SIDE)
    volume = np.lib.format.open_memmap("volume.npy", "w+", np.float32, (SIDE,) * 3)
    for frame in volume:
        frame[...] = random.random(frame.shape, np.float32)


def is_exact(program: str) -> bool:
    inputs = {"x": "volume.npy", "r": "out.npy"}
    return bool(compute(f"array_equal(r, {program})", inputs, ndimage=ndimage))


def meets_target(ndc: str, name: str) -> bool:
    os.sync()
    command = [ndc, JOBS[name], "volume.npy", "-o", "out.npy", "--memory", f"{BUDGET_MIB}M"]
    seconds = seconds_for(["time", "-f", "%M", "-o", "peak", *command], "out.npy")
    peak = int(Path("peak").read_text()) / 1024
    exact = in_child(partial(is_exact, JOBS[name]))
    os.remove("out.npy")
    print(f"{name:16}{seconds:7.1f} s  peak {peak:4.0f} MiB  {'exact' if exact else 'WRONG'}")
    return exact and peak <= BUDGET_MIB


if __name__ == "__main__":
    with in_data_folder(__doc__) as options:
        if not Path("volume.npy").exists():
            in_child(provide)
        met = [meets_target(options.ndc, name) for name in JOBS if name.startswith(options.jobs)]
        sys.exit(not all(met))
