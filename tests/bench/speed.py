"""Times whole jobs, from files to a file, beside the fastest peer for each."""

import os
import sys
import time
from functools import partial
from pathlib import Path

import by_hand
import checkpoints
import h5py
import numpy as np
import pyarrow.compute
import pyarrow.csv
import scipy.fft
from inputs import CHUNKS, provide, write
from jobs import ALGEBRA, AWKWARD, HEADLINE, LOOPS, NEIGHBOURS, SCIENCE, Job
from scipy import ndimage, signal, special
from timing import compute, in_child, in_data_folder, read, seconds_for

PEERS = {
    "arrow": pyarrow,
    "by_hand": by_hand,
    "h5py": h5py,
    "ndimage": ndimage,
    "scipy": scipy,
    "signal": signal,
    "special": special,
    "sliding_window_view": np.lib.stride_tricks.sliding_window_view,
}


def peer_seconds(code: str, inputs: dict[str, str], output: str) -> float:
    """From the first read to the last write. Only for `start` does Python's own start count."""
    if code == HEADLINE["start"].program:
        script = f"import numpy; numpy.save({output!r}, eval({code!r}, vars(numpy)))"
        return seconds_for([sys.executable, "-c", script], output)
    if "by_hand" in code:
        compute(code, inputs, **PEERS)  # Numba compiles on the first call.
    Path(output).unlink(missing_ok=True)
    start = time.perf_counter()
    result = compute(code, inputs, **PEERS)
    write(output, result, CHUNKS["frames.h5"] if result.ndim == 3 else None)
    return time.perf_counter() - start


def verify(ours: str, theirs: str, tolerance: float | None) -> None:
    got, want = read(ours)[...], read(theirs)[...]
    tolerance = tolerance or (1e-3 if want.dtype in (np.float16, np.float32) else 1e-9)
    np.testing.assert_equal((got.dtype, got.shape), (want.dtype, want.shape))
    if not np.array_equal(got, want):
        np.testing.assert_allclose(got, want, tolerance, tolerance)


def measure(ndc: str, job: Job, runs: int) -> tuple[float, float, str]:
    """ndc's best time, and the fastest peer's. They take turns, so that all meet the same noise."""
    pairs = (each.rpartition("=") for each in job.inputs.split())
    inputs = {name or "x": path for name, _, path in pairs}
    for path in inputs.values():
        provide(path)
    os.sync()
    command = [ndc, job.program, *job.inputs.split(), "-o", job.output, *job.options.split()]
    reference = job.output.replace("out", "peer")
    ours: list[float] = []
    theirs: list[tuple[float, str]] = []
    for _ in range(runs):
        ours.append(seconds_for(command, job.output))
        for peer, code in (job.peers or {"NumPy": job.program}).items():
            theirs.append((in_child(partial(peer_seconds, code, inputs, reference)), peer))
            if len(theirs) == 1:
                in_child(partial(verify, job.output, reference, job.tolerance))
    for path in (job.output, reference):
        os.remove(path)
    return min(ours), *min(theirs)


def main() -> int:
    short = []
    with in_data_folder(__doc__) as options:
        for name, job in (HEADLINE | LOOPS | ALGEBRA | AWKWARD | SCIENCE | NEIGHBOURS).items():
            if not name.startswith(options.jobs):
                continue
            ours, theirs, peer = measure(options.ndc, job, options.runs)
            print(
                f"{name:20} ndc {1000 * ours:7.1f} ms  {peer:8}{1000 * theirs:7.1f} ms"
                f"{theirs / ours:8.2f}x  target {job.target}x",
                flush=True,
            )
            if theirs / ours < job.target:
                short.append(name)
        if "checkpoints".startswith(options.jobs) and not checkpoints.meets_targets(options):
            short.append("checkpoints")
    print("Short of target:", " ".join(short) or "none")
    return bool(short)


if __name__ == "__main__":
    sys.exit(main())
