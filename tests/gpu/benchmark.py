"""Jobs that take about a second on an H100. docs/gpu.md has the method."""

import importlib
import importlib.util
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

cp: Any = importlib.import_module("cupy") if importlib.util.find_spec("cupy") else None
rng = np.random.default_rng(0)


@dataclass
class Timer:
    ndc: str
    device: str
    runs: int
    shrink: int  # What the lengths of the arrays are divided by.

    def whole(self, device: str, *arguments: str) -> float:
        """The best time of a whole process, of which the first may have had to compile."""
        times = []
        for _ in range(self.runs):
            Path("out.npy").unlink(missing_ok=True)
            start = time.perf_counter()
            subprocess.run([self.ndc, "--device", device, *arguments, "-o", "out.npy"], check=True)
            times.append(time.perf_counter() - start)
        return min(times)

    def report_ndc(self, job: "Job", program: str, inputs: list[str], sizes: list[int]) -> None:
        """The program has `SIZE` for its size. `sizes` are a trivial one, the processor's, and the
        full one, whose result is left in out.npy. A rate counts only what a size adds to the first.
        """
        for device, size in [("cpu", sizes[1]), (self.device, sizes[2])]:
            start = self.whole(device, program.replace("SIZE", str(sizes[0])), *inputs)
            seconds = self.whole(device, program.replace("SIZE", str(size)), *inputs)
            job.report(f"ndc on {device}", size - sizes[0], seconds - start, seconds)

    def report_cupy(self, job: "Job", form: str, size: int, work: Callable[[], Any]) -> Any:  # noqa: ANN401
        """Its arrays are on the device already. Gives its result."""
        times = []
        for _ in range(self.runs):
            cp.cuda.Device().synchronize()
            start = time.perf_counter()
            result = work()
            cp.cuda.Device().synchronize()
            times.append(time.perf_counter() - start)
        job.report(f"CuPy, {form}", size, min(times))
        return result


@dataclass
class Job:
    name: str
    unit: str
    units_for_each: float  # Of its size.

    def report(self, who: str, size: int, seconds: float, whole: float | None = None) -> None:
        rate = size * self.units_for_each / seconds
        process = f", and {whole:.2f} s for the whole process" if whole else ""
        print(
            f"{self.name:10} {who:28} {rate:9.1f} {self.unit} in {seconds:.2f} s{process}",
            flush=True,
        )


def saved(name: str, array: Any) -> str:  # noqa: ANN401
    np.save(f"{name}.npy", array)
    return f"{name}={name}.npy"


def compare_forms(
    timer: Timer, job: Job, forms: dict[str, tuple[int, Callable[[int], Any]]]
) -> None:
    """Each form gives the first elements of ndc's result: fewer, if it is slow or needs room."""
    wanted = np.load("out.npy")
    for form, (most, work) in forms.items():
        size = min(most, len(wanted))
        result = timer.report_cupy(job, form, size, partial(work, size))
        np.testing.assert_allclose(wanted[:size], result.get(), rtol=1e-6)
        cp.get_default_memory_pool().free_all_blocks()


def in_slices(work: Callable[[slice], Any]) -> Callable[[int], Any]:
    return lambda size: cp.concatenate([work(slice(i, i + 128)) for i in range(0, size, 128)])


def nearest(timer: Timer) -> None:
    count = 2**20 // timer.shrink
    points = rng.normal(size=(2, count, 3))
    job = Job("nearest", "G pairs/s", count / 1e9)
    program = "sqrt(sum((p[:SIZE, None] - q)**2, axis=-1)).min(axis=1)"
    inputs = [saved("p", points[0]), saved("q", points[1])]
    timer.report_ndc(job, program, inputs, [2, max(count // 256, 1024), count])
    if cp is None:
        return
    p, q = cp.asarray(points)
    squares, columns = (q * q).sum(axis=1), q.T.copy()
    looped = cp.ElementwiseKernel(
        "float64 x, float64 y, float64 z, raw float64 q, int32 count",
        "float64 r",
        """double least = 1e300;
        for (int j = 0; j < count; ++j) {
          const double a = x - q[3 * j], b = y - q[3 * j + 1], c = z - q[3 * j + 2];
          least = fmin(least, a * a + b * b + c * c);
        }
        r = sqrt(least);""",
    )
    reduced = cp.ReductionKernel(
        "T x, T y, T z, T u, T v, T w",
        "T r",
        "(x - u) * (x - u) + (y - v) * (y - v) + (z - w) * (z - w)",
        "min(a, b)",
        "r = sqrt(a)",
        "1e300",
    )

    def by_product(rows: slice) -> Any:  # noqa: ANN401
        return cp.sqrt((-2 * p[rows] @ columns + squares).min(axis=1) + (p[rows] ** 2).sum(axis=1))

    broadcast = in_slices(lambda rows: cp.sqrt(((p[rows, None] - q) ** 2).sum(-1)).min(axis=1))
    forms = {
        "broadcast": (1024, broadcast),
        "matrix product": (16384, in_slices(by_product)),
        "ReductionKernel": (16384, lambda n: reduced(*p[:n].T[..., None], *columns, axis=1)),
        "a loop in CUDA C": (count, lambda n: looped(*p[:n].T, q.ravel(), count)),
    }
    compare_forms(timer, job, forms)


def density(timer: Timer) -> None:
    count, terms = 2**21 // timer.shrink, 2**19 // timer.shrink
    samples = rng.normal(size=count)
    job = Job("density", "G terms/s", terms / 1e9)
    program = f"sum(1 / (1 + (a[:SIZE, None] - linspace(-3, 3, {terms}))**2), axis=1)"
    timer.report_ndc(job, program, [saved("a", samples)], [2, max(count // 128, 1024), count])
    if cp is None:
        return
    a, at = cp.asarray(samples), cp.linspace(-3, 3, terms)
    looped = cp.ElementwiseKernel(
        "float64 x, raw float64 at, int32 count",
        "float64 r",
        """double sum = 0;
        for (int j = 0; j < count; ++j) sum += 1 / (1 + (x - at[j]) * (x - at[j]));
        r = sum;""",
    )
    reduced = cp.ReductionKernel(
        "T x, T y", "T r", "1 / (1 + (x - y) * (x - y))", "a + b", "r = a", "0"
    )
    forms = {
        "broadcast": (8192, in_slices(lambda rows: (1 / (1 + (a[rows, None] - at) ** 2)).sum(1))),
        "ReductionKernel": (65536, lambda n: reduced(a[:n, None], at, axis=1)),
        "a loop in CUDA C": (count, lambda n: looped(a[:n], at, terms)),
    }
    compare_forms(timer, job, forms)


def heat(timer: Timer) -> None:
    plate, steps = rng.random((12000 // timer.shrink,) * 2, "f4"), 3000
    # A step must read and write each element once.
    job = Job("heat", "GB/s", 2 * plate.nbytes / 1e9)
    step = "u[1:-1, 1:-1] = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])"
    program = f"u = x; for i in range(SIZE) {{ {step} }}; u"
    timer.report_ndc(job, program, [saved("x", plate)], [3, 12, steps])
    if cp is None:
        return
    average = cp.ElementwiseKernel("T a, T b, T c, T d", "T r", "r = 0.25f * (a + b + c + d)")
    x = cp.asarray(plate)
    spare = x.copy()

    def fused() -> Any:  # noqa: ANN401
        u, w = x.copy(), x.copy()
        for _ in range(steps):
            average(u[2:, 1:-1], u[:-2, 1:-1], u[1:-1, 2:], u[1:-1, :-2], w[1:-1, 1:-1])
            u, w = w, u
        return u

    result = timer.report_cupy(job, "ElementwiseKernel", steps, fused)
    np.testing.assert_array_equal(np.load("out.npy"), result.get())
    timer.report_cupy(job, "copies alone", 500, lambda: [cp.copyto(spare, x) for _ in range(500)])


def matmul(name: str, dtype: str, shape: list[int], start: str, steps: int, timer: Timer) -> None:
    """Multiplies `start`, an expression in `m`, by `m` again and again."""
    shape = [length // timer.shrink if length > 1024 else length for length in shape]
    if steps <= 64:
        matrix = (rng.normal(size=shape) / np.sqrt(shape[-1])).astype(dtype)
    else:
        # Higher powers of such a matrix overflow or lose their digits, unless its rows add up to 1.
        matrix = rng.random(shape)
        matrix = (matrix / matrix.sum(axis=-1, keepdims=True)).astype(dtype)
    if start == "m":
        job = Job(name, "TFLOP/s", 2 * matrix.size * shape[-1] / 1e12)
    else:
        job = Job(name, "GB/s", matrix.nbytes / 1e9)
    program = f"a = {start}; for i in range(SIZE) {{ a = a @ m }}; a[:8] * 1"
    timer.report_ndc(job, program, [saved("m", matrix)], [2, 3 + steps // 400, steps])
    if cp is None:
        return
    m = cp.asarray(matrix)

    def powers() -> Any:  # noqa: ANN401
        a = eval(start, {"m": m})
        for _ in range(steps):
            a = a @ m
        return a[:8]

    result = timer.report_cupy(job, "cuBLAS", steps, powers).get()
    tolerance = max(1e-3, 8 * float(np.finfo(dtype).eps))
    np.testing.assert_allclose(np.load("out.npy"), result, atol=tolerance * abs(result).max())


def streaming(timer: Timer) -> None:
    inputs = [saved("x", rng.random(2**28 // timer.shrink))]
    for program in ["arange(9) * 2", "sum(x)", "x * x + 1", "sum(sin(x) ** cos(x) * gamma(x))"]:
        times = [
            f"{timer.whole(on, program, *inputs * ('x' in program)):.3f} s on {on}"
            for on in ["cpu", timer.device]
        ]
        print(f"{program:39} {', '.join(times)}", flush=True)


JOBS: dict[str, Callable[[Timer], None]] = {
    "nearest": nearest,
    "density": density,
    "heat": heat,
    "matmul": partial(matmul, "@ float32", "float32", [8192, 8192], "m", 64),
    "matmul-64": partial(matmul, "@ float64", "float64", [8192, 8192], "m", 64),
    "matmul-16": partial(matmul, "@ float16", "float16", [8192, 8192], "m", 256),
    "stack": partial(matmul, "@ stack", "float32", [32768, 32, 32], "m", 2000),
    "vector": partial(matmul, "vector @", "float32", [16384, 16384], "m[0]", 2000),
    "streaming": streaming,
}
