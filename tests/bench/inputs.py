"""The seeded files that the jobs in jobs.py read."""

from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
from timing import Array

LONG = 25_000_000


def normal(*shape: int) -> Callable[[np.random.Generator], Array]:
    return lambda random: random.standard_normal(shape)


def table(random: np.random.Generator) -> Array:
    return random.standard_normal((50_000, 1000), dtype=np.float32)


def frames(random: np.random.Generator) -> Array:
    return (1000 + random.poisson(40, (256, 512, 512))).astype(np.uint16)


def grid(random: np.random.Generator) -> Array:
    return random.standard_normal((4000, 4000), dtype=np.float32).round(1)


CONTENTS: dict[str, Callable[[np.random.Generator], Array]] = {
    "a.npy": normal(LONG),
    "b.npy": normal(LONG),
    "c.npy": normal(LONG),
    "p.npy": lambda random: random.random((20_000, 3)),
    "q.npy": lambda random: random.random((20_000, 3)),
    "tall.npy": normal(8_000_000, 3),
    "wide.npy": normal(3, 8_000_000),
    "cube.npy": normal(250, 300, 350),
    "short.npy": normal(5_000_000),
    "matrix.npy": normal(2000, 2000),
    "plate.npy": lambda random: random.random((2000, 2000), dtype=np.float32) - np.float32(0.8),
    "rows.csv": normal(500_000, 10),
    "table.npy": table,
    "fortran.npy": lambda random: np.asfortranarray(table(random)),
    "fortran-cube.npy": lambda random: np.asfortranarray(normal(250, 300, 350)(random)),
    "square.npy": lambda random: random.standard_normal((3000, 3000), dtype=np.float32),
    "big-endian.npy": lambda random: random.standard_normal(LONG).astype(">f8"),
    "half.npy": lambda random: random.standard_normal(LONG).astype(np.float16),
    "complex.npy": lambda random: random.standard_normal(LONG).view(np.complex128),
    "int64.npy": lambda random: random.integers(-(10**6), 10**6, LONG),
    "bool.npy": lambda random: random.random(4 * LONG) < 0.5,
    "picks.npy": lambda random: random.integers(LONG, size=10_000_000),
    "frames.npy": frames,
    "frames.h5": frames,
    "small-chunks.h5": grid,
    "by-rows.h5": grid,
    "by-columns.h5": grid,
}
CHUNKS = {
    "frames.h5": (1, 512, 512),
    "small-chunks.h5": (16, 16),
    "by-rows.h5": (10, 4000),
    "by-columns.h5": (4000, 10),
}


def write(path: str, array: Array, chunks: tuple[int, ...] | None) -> None:
    if path.endswith(".npy"):
        np.save(path, array)
    elif path.endswith(".csv"):
        np.savetxt(path, array, delimiter=",", fmt="%.9g")
    else:
        with h5py.File(path, "w") as file:
            file.create_dataset("data", data=array, chunks=chunks, shuffle=True, compression="gzip")


def provide(path: str) -> None:
    if not Path(path).exists():
        random = np.random.default_rng(list(path.encode()))
        write(path, CONTENTS[path](random), CHUNKS.get(path))
