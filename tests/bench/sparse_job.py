"""Times a sparse job beside SciPy, loading included. Usage: sparse_job.py NDC"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.sparse as sp

SIZE = 10**6
RUNS = 10
PROGRAM = "sum(sin(x) * 2, axis=1) + x @ ones(10**6)"


def with_scipy() -> None:
    x = sp.load_npz("x.npz")
    np.save("want.npy", (x.sin() * 2).sum(axis=1) + x @ np.ones(SIZE))


def seconds_for(job: Callable[[], object], output: str) -> float:
    if os.path.exists(output):
        os.remove(output)
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main(ndc: str) -> None:
    rng = np.random.default_rng(1)
    matrix = sp.random_array((SIZE, SIZE), density=1 / SIZE, format="csr", rng=rng)
    command = [ndc, PROGRAM, "x.npz", "-o", "got.npy"]
    with_ndc = partial(subprocess.run, command, check=True)
    for scheme, compressed in [("csr", True), ("csr", False), ("csc", False), ("coo", False)]:
        sp.save_npz("x.npz", matrix.asformat(scheme), compressed)
        # They alternate, so that both meet the same noise.
        times = [
            (seconds_for(with_ndc, "got.npy"), seconds_for(with_scipy, "want.npy"))
            for _ in range(RUNS)
        ]
        np.testing.assert_allclose(np.load("got.npy"), np.load("want.npy"), rtol=1e-12)
        ours, theirs = np.min(times, axis=0)
        peak = subprocess.run(["time", "-f", "%M", *command], check=True, capture_output=True)
        print(
            f"{scheme}, {'compressed' if compressed else 'stored':10}  ndc {1000 * ours:4.0f} ms"
            f"  SciPy {1000 * theirs:4.0f} ms  {theirs / ours:.2f}x"
            f"  peak {int(peak.stderr) / 1024:.0f} MiB"
        )


if __name__ == "__main__":
    program = os.path.realpath(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(program)
