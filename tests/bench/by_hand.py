"""The loops that an expert would write with Numba for some of the jobs in jobs.py."""

from collections.abc import Callable
from typing import cast

import numba
import numpy as np
from numba import prange
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
Singles = NDArray[np.float32]


def compiled[**P, R](loop: Callable[P, R]) -> Callable[P, R]:
    options = {"parallel": True, "error_model": "numpy", "fastmath": {"reassoc", "nnan"}}
    return cast("Callable[P, R]", numba.njit(**options)(loop))


@compiled
def nearest(p: Doubles, q: Doubles) -> Doubles:
    distances, t = np.empty(len(p)), q.T.copy()
    for i in prange(len(p)):
        least = 1e300
        for j in range(len(q)):
            x, y, z = p[i, 0] - t[0, j], p[i, 1] - t[1, j], p[i, 2] - t[2, j]
            least = min(least, x * x + y * y + z * z)
        distances[i] = np.sqrt(least)
    return distances


@compiled
def density(a: Doubles, at: Doubles) -> Doubles:
    sums = np.empty(len(a))
    for i in prange(len(a)):
        total = 0.0
        for j in range(len(at)):
            total += 1 / (1 + (a[i] - at[j]) ** 2)
        sums[i] = total
    return sums


@compiled
def heat(x: Singles, steps: int) -> Singles:
    u, w = x.copy(), x.copy()
    for _ in range(steps):
        for i in prange(1, u.shape[0] - 1):
            for j in range(1, u.shape[1] - 1):
                w[i, j] = np.float32(0.25) * (u[i + 1, j] + u[i - 1, j] + u[i, j + 1] + u[i, j - 1])
        u, w = w, u
    return u


@compiled
def orbit(x: Singles, steps: int) -> np.float32:
    total, width = 0.0, 500
    zero, half, one, limit = np.float32(0), np.float32(0.5), np.float32(1), np.float32(9)
    for strip in prange(len(x) // width):
        c = x[strip * width : (strip + 1) * width]
        u, v, n = np.zeros_like(c), np.zeros_like(c), np.zeros_like(c)
        for _ in range(steps):
            for i in range(width):
                p, q = u[i], v[i]
                n[i] += one if p * p + q * q < np.float32(4) else zero
                u[i] = min(max(p * p - q * q + c[i], -limit), limit)
                v[i] = min(max((p + p) * q + half, -limit), limit)
        total += float(n.sum())
    return np.float32(total / len(x))
