"""What the benchmarks share: a folder of inputs, and running ndc and its peers there."""

import argparse
import contextlib
import multiprocessing
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import dask.array
import h5py
import numexpr
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@contextlib.contextmanager
def in_data_folder(description: str | None) -> Iterator[argparse.Namespace]:
    """Reads the command line, and works in the folder that it names or in a temporary one."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("ndc", type=os.path.abspath)
    parser.add_argument("jobs", nargs="*", help="run only the jobs whose names start with these")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--data", type=Path, help="keep the inputs here, for the next time")
    options = parser.parse_intermixed_args()
    options.jobs = tuple(options.jobs or [""])
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.data or Path(temporary)
        folder.mkdir(exist_ok=True)
        with contextlib.chdir(folder):
            yield options


def seconds_for(command: list[str], output: str) -> float:
    """Times a whole process. Its output is removed first, since a replacement waits for a sync."""
    Path(output).unlink(missing_ok=True)
    start = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - start


def read(path: str) -> Any:  # noqa: ANN401
    if path.endswith(".npy"):
        return np.load(path, mmap_mode="r")
    if path.endswith(".csv"):
        return np.loadtxt(path, delimiter=",")
    return h5py.File(path)["data"]


def compute(code: str, inputs: dict[str, str], **names: object) -> Array:
    """The value of the last statement in `code`, which sees NumPy's names and the inputs."""
    scope = {**vars(np), "ne": numexpr, "da": dask.array, **names}
    words = re.findall(r"\w+", code)
    scope |= {name: read(path) for name, path in inputs.items() if name in words}
    *statements, last = code.split("; ")
    exec("\n".join(statements), scope)
    return np.asanyarray(eval(last, scope))


def in_child[T](job: Callable[[], T]) -> T:
    """Keeps a peer's memory and spinning threads from disturbing the next run."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(job).result()
