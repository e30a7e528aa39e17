"""Measures the figures for loops, --each and Ctrl-C in docs/performance.md.

Usage: python interactive.py NDC. It needs NumPy.
"""

import os
import pty
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

NDC = str(Path(sys.argv[1]).resolve())
STENCIL = "u = load('u.npy'); for i in range({}) {{ u[1:-1] = (u[2:] + u[:-2]) / 2 }}; sum(u)"
SCALAR_LOOPS = [
    "s = 0; for i in range({}) {{ s += i * i % 7 }}; s",
    "s = 0.0; i = 0; while i < {} {{ s = s * 0.5 + 1.5 * i; i += 1 }}; s",
    "s = 0.0; for i in range({}) {{ s += sin(i) }}; s",
]
LONG_ENTRIES = [
    "sum(sin(arange(10**13)))",
    "while True { }",
    "sort(random.uniform(size=10**8))[0]",
    "argsort(random.uniform(size=10**8))[0]",
    "unique(random.integers(10**9, size=10**8))",
    "cumsum(sin(arange(10**9)))[-1]",
    "sum(random.uniform(size=(9000, 9000)) @ random.uniform(size=(9000, 9000)))",
    "linalg.inv(random.uniform(size=(5000, 5000)))",
    "linalg.svd(random.uniform(size=(3000, 3000))).S",
    "linalg.eigh(random.uniform(size=(3000, 3000)))",
    "linalg.eigvals(random.uniform(size=(2000, 2000)))",
    "fft.fft(sin(arange(2**26)))",
    "fft.fft(sin(arange(10**7 + 19)))",
    "sum(convolve(sin(arange(10**7)), sin(arange(10**5))))",
    "plot(arange(10**11))",
    "save('long.h5', sin(arange(10**9)), compress='gzip')",
    "save('long.csv', sin(arange(10**9)))",
]


def best_of(*jobs: Callable[[], object]) -> list[float]:
    """The jobs take turns, so that all meet the same noise."""
    best = [float("inf")] * len(jobs)
    for _ in range(10):
        for number, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[number] = min(best[number], 1000 * (time.perf_counter() - start))
    return best


def ndc(*arguments: str) -> Callable[[], object]:
    return lambda: subprocess.run([NDC, *arguments], check=True, capture_output=True)


def peak_mebibytes(program: str) -> float:
    command = ["time", "-f", "%M", NDC, program]
    return int(subprocess.run(command, check=True, capture_output=True).stderr) / 1024


def growth(loop: str, steps: int) -> str:
    peaks = [peak_mebibytes(loop.format(count)) for count in (steps, 10 * steps)]
    return f"{peaks[0]:.1f} MiB, and {peaks[1]:.1f} for ten times the steps"


def numpy_stencil() -> None:
    u = np.load("u.npy")
    for _ in range(5000):
        u[1:-1] = (u[2:] + u[:-2]) / 2


def numpy_rows() -> list[str]:
    arrays = ((path, np.load(path)) for path in sorted(Path().glob("r*.npy")))
    return [f"{path},{x.mean()},{x.max()}" for path, x in arrays]


def read_until_prompt(terminal: int) -> None:
    seen = b""
    while b">>> " not in seen:
        seen += os.read(terminal, 65536)


def cancelling_time(entry: str, delay: float) -> float | None:
    """Milliseconds from Ctrl-C to the next prompt. None if the entry was over by then."""
    process, terminal = pty.fork()
    if process == 0:
        # A shell ignores SIGINT in a background job, and ndc would inherit that.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execve(NDC, [NDC], {**os.environ, "XDG_STATE_HOME": os.getcwd()})
    read_until_prompt(terminal)
    os.write(terminal, entry.encode() + b"\n")
    time.sleep(delay)
    was_over = bool(select.select([terminal], [], [], 0)[0]) and b">>> " in os.read(terminal, 65536)
    start = time.perf_counter()
    os.write(terminal, b"\x03")
    read_until_prompt(terminal)
    elapsed = 1000 * (time.perf_counter() - start)
    os.close(terminal)
    os.waitpid(process, 0)
    return None if was_over else elapsed


def main() -> None:
    random = np.random.default_rng(1)
    np.save("u.npy", random.random((200, 200)))
    ours, theirs = best_of(ndc(STENCIL.format(5000)), numpy_stencil)
    print(f"stencil: {ours:.0f} ms, NumPy {theirs:.0f} ms; {growth(STENCIL, 5000)}")
    for loop in SCALAR_LOOPS:
        program = loop.format(10**6)
        print(f"{program}: {best_of(ndc(program))[0]:.0f} ms; {growth(loop, 10**6)}")

    for number in range(1000):
        np.save(f"r{number}.npy", random.random((32, 32)))
    each = ndc("--each", "dict(mean=mean(x), peak=max(x))", "r*.npy", "--format", "csv")
    ours, theirs = best_of(each, numpy_rows)
    print(f"--each: {ours:.0f} ms, NumPy {theirs:.0f} ms")

    for entry in LONG_ENTRIES:
        times = [cancelling_time(entry, delay) for delay in (0.3, 1.1, 2.5)]
        print(f"Ctrl-C: {max(each for each in times if each is not None):4.0f} ms  {entry}")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    main()
