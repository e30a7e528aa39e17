"""Programs that are valid in both languages, run on the device and by NumPy."""

import itertools
import os
import re
import subprocess
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DTYPES = [np.dtype(code).name for code in "?bhilBHILefdFD"]
EXACT = """add subtract multiply divide floor_divide remainder fmod negative conjugate square
absolute sign rint floor ceil trunc copysign nextafter spacing signbit isfinite isinf isnan
heaviside maximum minimum fmax fmin less less_equal equal logical_xor bitwise_and invert
left_shift right_shift bitwise_count gcd lcm sqrt""".split()
ROUNDED = """exp exp2 expm1 log log2 log10 log1p cbrt sin cos tan arcsin arccos arctan arctan2 hypot
sinh cosh tanh arcsinh arccosh arctanh deg2rad""".split()
# Small batches and little memory, so that everything streams and some batches do not fit.
CRAMPED = {"NDC_TILE": "1K", "NDC_DEVICE_MEMORY": "2M"}


@dataclass
class Case:
    program: str
    roundings: float = 0  # Of each element, or with `cancels` of the largest one.
    cancels: bool = False
    is_large: bool = False  # It is also run with CRAMPED.


def make_inputs() -> dict[str, Array]:
    rng = np.random.default_rng(0)
    inputs: dict[str, Array] = {}
    for dtype in DTYPES:
        kind = np.dtype(dtype).kind
        edges: Array = np.array([0, 1, 2, 3, 7, 12, 64, 100, -1, -2, -7]).astype(dtype)
        if kind in "iu":
            ends = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
            edges = np.append(edges, ends)
        elif kind == "f":
            limits = np.finfo(dtype)
            rare = [-0.0, 0.1, -2.5, np.inf, -np.inf, np.nan, limits.smallest_subnormal, limits.max]
            edges = np.append(edges, np.array(rare, dtype))
        elif kind == "c":
            edges = (rng.normal(size=20) + 1j * rng.normal(size=20)).astype(dtype)
        inputs[f"e_{dtype}"] = edges
        inputs[f"w_{dtype}"] = rng.integers(0, 4, (37, 300, 29)).astype(dtype)
    inputs["r"] = rng.normal(size=(700, 530))
    inputs["f"] = np.asfortranarray(rng.normal(size=(530, 700)).astype("f4"))
    inputs["p"] = rng.normal(size=(3000, 3))
    return inputs


def elementwise_cases() -> Iterator[Case]:
    for name, dtype in itertools.product(EXACT + ROUNDED, DTYPES):
        operands = f"e_{dtype}" if getattr(np, name).nin == 1 else f"e_{dtype}[:, None], e_{dtype}"
        roundings = 16 if "complex" in dtype else 6 if name in ROUNDED else 0
        yield Case(f"{name}({operands})", roundings)
    for source, target in itertools.product(DTYPES, DTYPES):
        # NumPy leaves a float that is out of an integer's range undefined.
        is_undefined = np.dtype(source).kind in "fc" and np.dtype(target).kind in "iu"
        yield Case(f"{'w' if is_undefined else 'e'}_{source}.astype({target})")
    yield Case("e_float16[:, None] * e_float16 + e_float16 * float16(0.1)")
    yield Case("r * r + r", is_large=True)
    yield Case("where(r > 0, r[::-1], f.T)[3::2, ::-3]", is_large=True)


def reduction_cases() -> Iterator[Case]:
    functions = "sum min max any all mean var argmin argmax".split()
    for function, dtype, axis in itertools.product(functions, DTYPES, [None, 0, 1, 2, (0, 2)]):
        is_average = function in ("mean", "var")
        # There NumPy's own sums are the less accurate.
        if (is_average or function == "sum") and dtype == "float16":
            continue
        if not (function.startswith("arg") and axis == (0, 2)):
            program = f"w_{dtype}.{function}(axis={axis})"
            yield Case(program, 512 if is_average else 0, is_large=dtype == "float64")
    yield Case("var(r, axis=())")
    for axis in [None, 0, 1]:
        yield Case(f"sum(r * f.T, axis={axis})", 64, cancels=True, is_large=True)
        yield Case(f"prod(1 + r / 1000, axis={axis})", 4096, is_large=True)
        yield Case(f"argmax(where(r > 4, nan, r).T, axis={axis})", is_large=True)
    yield Case("sqrt(sum((p[:, None] - p[::-2] - 1)**2, axis=-1)).min(axis=1)", 4, is_large=True)
    yield Case("sum(1 / (1 + (p[:, :1] - linspace(-3, 3, 200))**2), axis=1)", 8, is_large=True)


def composed_cases() -> Iterator[Case]:
    step = "u[1:-1, 1:-1] = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])"
    for body in [step, "u = roll(u, 1, 0) - roll(u, -2, 1)", "u[::2, 3] = u[1::2, 0] * i"]:
        yield Case(f"u = f.copy()\nfor i in range(9): {body}\nu", is_large=True)
    yield Case("sort(r * 2, axis=0).reshape(-1, 10) + 1", is_large=True)
    for product in ["r @ r.T", "f @ f.T[::-1]", "f.T @ f", "r @ r[0]", "p.T @ p", "p @ p[:9].T"]:
        yield Case(product, 64, cancels=True, is_large=True)
    stack = "s = r[:, :512].reshape(-1, 16, 16)\ns @ s.transpose(0, 2, 1)"
    for product in ["r[:, 0] @ r", "r.T @ r[:, :3]", "f @ f[0]", "f[:, 0] @ f", stack]:
        yield Case(product, 64, cancels=True, is_large=True)
    # Long sums of one sign show it if float16's faster multiplication is biased, or stays chosen.
    halves = "h = abs(r.reshape(-1, 35)).astype(float16); g = abs(f)"
    yield Case(f"{halves}\nh.T @ h[::-1]", 1)
    yield Case(f"{halves}\ng @ (g.T + 0 * (h.T @ h)[0, 0])", 16)
    into_gaps = "z = r * 0\nfor i in range(2): z = z + 1; z[:300, ::2] = r[:300] @ r[:265].T\nz"
    yield Case(into_gaps, 64, cancels=True)
    yield Case("r[:, :1] @ r[:1]")
    for dtype in DTYPES:
        x = f"w_{dtype}"
        yield Case(f"{x}[:3, :200] @ {x}[:3, 100:].transpose(0, 2, 1)", is_large=True)
        yield Case(f"{x}[:6].reshape(2, 3, -1, 29) @ {x}[:3, :70].transpose(0, 2, 1)")


def by_numpy(case: Case, inputs: dict[str, Array]) -> Array | None:
    """None where NumPy has no loop for the dtypes."""
    statements, _, last = case.program.rpartition("\n")
    scope = {name: getattr(np, name) for name in np.__all__} | inputs
    try:
        exec(statements, scope)
        return np.asarray(eval(last, scope))
    except TypeError:
        return None


def difference(got: Array, wanted: Array, case: Case) -> str | None:
    if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
        return f"{got.dtype} {got.shape}, not {wanted.dtype} {wanted.shape}"
    same = got == wanted
    if wanted.dtype.kind in "fc":
        limits = np.finfo(wanted.dtype)
        size = abs(wanted).max() if case.cancels else np.maximum(abs(wanted), limits.tiny)
        near = abs(got - wanted) <= case.roundings * limits.eps * size
        same |= (np.isnan(got) & np.isnan(wanted)) | (near & np.isfinite(wanted))
    if same.all():
        return None
    at = tuple(map(int, np.argwhere(~np.asarray(same))[0]))
    return f"at {at} it is {got[at]}, not {wanted[at]}"


def run_batch(
    command: list[str], variables: dict[str, str], batch: list[tuple[Case, Array]], name: str
) -> list[str]:
    """Runs the cases in one process, which opens the device once. Gives the failures."""
    script = ""
    for number, (case, _) in enumerate(batch):
        statements, _, last = case.program.rpartition("\n")
        loops = re.sub(r"^(for .*?\)): (.*)", r"\1 { \2 }", statements, flags=re.MULTILINE)
        script += f"{loops}\nsave('{name}-{number}.npy', {last})\n"
    used = set(re.findall(r"\w+", script))
    bindings = [f"{path.stem}={path}" for path in Path("inputs").iterdir() if path.stem in used]
    done = subprocess.run(
        [*command, "-q", "--profile", script, *bindings],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    if done.returncode != 0 or not re.search(r"device launches: +[1-9]", done.stderr):
        return [done.stderr]
    return [
        f"{variables or ''} {case.program}: {found}"
        for number, (case, wanted) in enumerate(batch)
        if (found := difference(np.load(f"{name}-{number}.npy"), wanted, case))
    ]


def run(ndc: str, device: str, every: int) -> bool:
    warnings.simplefilter("ignore")
    inputs = make_inputs()
    Path("inputs").mkdir()
    for name, array in inputs.items():
        np.save(f"inputs/{name}.npy", array)
    cases = [*elementwise_cases(), *reduction_cases(), *composed_cases()][::every]
    answered = [(case, answer) for case in cases if (answer := by_numpy(case, inputs)) is not None]
    large = [pair for pair in answered if pair[0].is_large]
    workers = min(len(os.sched_getaffinity(0)), 8)
    with ThreadPoolExecutor(workers) as pool:
        batches = [
            pool.submit(run_batch, [ndc, "--device", device], variables, batch, f"{name}{start}")
            for name, variables, pairs in [("usual", {}, answered), ("cramped", CRAMPED, large)]
            for start in range(workers)
            if (batch := pairs[start::workers])
        ]
    failures = [failure for batch in batches for failure in batch.result()]
    for failure in failures[:20]:
        print(failure)
    print(f"checks on {device}: {len(answered) + len(large)} programs, {len(failures)} failures")
    return not failures
