"""`optimize`, against SciPy."""

from itertools import product

import numpy as np
import pytest
from scipy_programs import assert_agree, assert_raise_alike

DECAY = "lambda t, a, k, c: a * exp(-k * t) + c"
PEAK = "lambda t, h, at, w: h * exp(-(t - at)**2 / w)"
MISFIT = "lambda p: p[0] * exp(-p[1] * t) + p[2] - o"
VALLEY = "lambda p: array([10 * (p[1] - p[0]**2), 1 - p[0]])"


@pytest.fixture
def arrays(rng):
    t = np.linspace(0, 10, 60)
    d = 3 * np.exp(-0.7 * t) + 0.5 + 0.02 * rng.standard_normal(60)
    return {
        "t": t,
        "d": d,
        "o": d + (np.arange(60) % 13 == 5),
        "g": 5 * np.exp(-((t - 4.2) ** 2) / 0.8) + 0.1 * rng.standard_normal(60),
        "s": rng.uniform(0.01, 0.05, 60),
        "n": np.where(rng.random(60) < 0.1, np.nan, d),
    }


def test_curve_fit(ndc, arrays):
    options = ["", "p0=[9, 2, -1]", "sigma=s", "sigma=0.1, absolute_sigma=True", "method='trf'"]
    options += ["sigma=diag(s**2) + 1e-4", "bounds=(0, inf)", "bounds=(0, [2.5, 1, 0.4])"]
    options += ["p0=[0, 1, 0], bounds=(0, 9), method='dogbox'", "method='trf', jac='3-point'"]
    options += ["p0=[1, 1e-12, 1e-20], method='trf'"]
    options += [
        "sigma=s, jac=lambda t, a, k, c: stack([exp(-k * t), -a * t * exp(-k * t), t**0], 1)"
    ]
    calls = [f"{DECAY}, t, d, {rest}" for rest in options]
    calls += [
        f"{DECAY}, t, n, sigma=s, nan_policy='omit'",
        f"{DECAY}, t, o, method='trf', loss='soft_l1', f_scale=0.1",
        f"{DECAY}, t.astype(float32), (d * 1000).astype(int16), [3000, 1, 0]",
        f"{PEAK}, t, g, [4, 4, 1], maxfev=500",
        f"{PEAK}, t, g, [3, 4, 1], bounds=([0, 0, 0], [4.5, 9, 9])",
        f"{PEAK}, t, g, [0, 4.5, 0.4], bounds=(0, inf)",
        "lambda x, a, b: a * x[0] + x[1]**b, (t, s), d",
        "lambda t, *p: p[0] + p[1] * t, t, g, [0, 0]",
        "lambda t, a, b: a * t + b, [1, 2], [3, 5]",
        "lambda t, a, unused: a * t, t, d",
        "lambda t, level: level, t, d",
    ]
    programs = [f"optimize.curve_fit({call})" for call in calls]
    assert_agree(ndc, programs, arrays, rtol=1e-4, atol=1e-8)


@pytest.mark.parametrize(
    ("call", "want"),
    [
        ("lambda t, a, k: a * exp(-k * t), t, 3e-18 * exp(-0.7 * t), [2e-18, 1]", [3e-18, 0.7]),
        ("lambda t, a, k: a * exp(-k * t), t, 3e18 * exp(-0.7 * t), [2e18, 1]", [3e18, 0.7]),
        ("lambda t, a, k: a * exp(-t / k), t * 1e-18, 3 * exp(-t / 2), [2, 1e-18]", [3, 2e-18]),
        ("lambda t, a, k: a * exp(-t / k), t * 1e-9, 3 * exp(-t / 2), [3, 1e-9]", [3, 2e-9]),
        ("lambda t, a, b: a * t + b, t * 100 + 1.7e9, 2 * t", [0.02, -3.4e7]),
        ("lambda t, a, b, c: (a * t + b) * t + c, t + 2000, t**2", [1, -4000, 4e6]),
    ],
)
@pytest.mark.parametrize("rest", ["", "method='trf'", "bounds=(-1e20, inf)"])
def test_parameters_in_any_units(ndc, call, want, rest):
    got = ndc.array(f"t = linspace(0, 10, 200); optimize.curve_fit({call}, {rest})[0]")
    np.testing.assert_allclose(got, want, rtol=1e-5)


def test_least_squares(ndc, arrays):
    losses = ["linear", "soft_l1", "huber", "cauchy", "arctan"]
    calls = [f"{MISFIT}, [2, 1, 0.4], loss='{loss}', f_scale=0.2" for loss in losses]
    for rest in ["method='lm'", "x_scale='jac'", "x_scale=[3, 1, 1]", "diff_step=1e-6"]:
        calls.append(f"{MISFIT}, [1, 1, 0], {rest}")
    calls += [
        f"{MISFIT}, [1, 1, 0], bounds=([0, 0.9, -1], [2, inf, 1])",
        f"{VALLEY}, [-1.2, 1]",
        f"{VALLEY}, [2, 2], bounds=([-inf, 1.5], inf)",
        f"{VALLEY}, [2, 2], lambda p: array([[-20 * p[0], 10], [-1, 0]])",
        "lambda p, x, y=0: p * x - y, 1, args=(t,), kwargs={'y': d}",
        "lambda p: p[0]**2 - 2, 3",
    ]
    fields = ["x", "cost", "fun", "active_mask.astype(int)", "success"]
    programs = [f"optimize.least_squares({call}).{name}" for call, name in product(calls, fields)]
    programs += [f"optimize.least_squares({call}).jac" for call in calls[:3]]
    programs += ["optimize.least_squares(lambda p: p**2, [1, 2]).cost"]
    programs += ["optimize.least_squares(lambda p: p[0] + p[1] - 9, [1, 2]).fun"]
    assert_agree(ndc, programs, arrays, rtol=1e-4, atol=1e-4)


def test_brentq(ndc, arrays):
    calls = [
        "lambda v: cos(v) - v, 0, 1",
        "lambda v: v**3 - 2 * v - 5, 9, -9",
        "lambda v, c: exp(v) - c, -50, 50, (3,)",
        "lambda v: sum(d * exp(-v * t)) - 20, 0, 9, xtol=1e-3",
        "lambda v: sign(v - 0.3), 0, 1",
        "lambda v: v - 1, 1, 2",
        "sin, 3, 4",
    ]
    programs = [f"optimize.brentq({call})" for call in calls]
    programs += [f"optimize.brentq({c}, full_output=True)[1].function_calls" for c in calls]
    programs += [
        f"optimize.brentq({calls[1]}, maxiter=2, full_output=True, disp=False)[1].converged"
    ]
    assert_agree(ndc, programs, arrays)


def test_errors(ndc, arrays):
    options = ["maxfev=5", "bounds=(0, 9), maxfev=2", "bounds=(1, 1)", "bounds=(0, 9), method='lm'"]
    options += ["p0=[1, 1, 1], bounds=(2, 3)", "sigma=s[1:]", "p0=[1, 1]"]
    programs = [f"curve_fit({DECAY}, t, d, {rest})" for rest in options]
    programs += [f"curve_fit({DECAY}, {data})" for data in ["t, n", "t[:2], d[:2]", "t[1:], d"]]
    programs += ["curve_fit(lambda t, *p: t, t, d)", "least_squares(lambda p: log(p), -1)"]
    programs += ["least_squares(lambda p: outer(p, t), 1)", "brentq(cos, 0, 1)"]
    programs += ["brentq(cos, 0, 3, maxiter=2)", "brentq(log, -1, 3)", "brentq(cos, 0, 3, xtol=0)"]
    assert_raise_alike(ndc, [f"optimize.{program}" for program in programs], arrays)


@pytest.mark.parametrize("ndc", [{}], indirect=True)
def test_a_fit_streams_with_the_same_bits(ndc, rng):
    t = np.linspace(0, 10, 600_000)
    arrays = {"t": t, "d": 3 * np.exp(-0.7 * t) + 0.5 + 0.02 * rng.standard_normal(t.size)}
    program = f"optimize.curve_fit({DECAY}, t, d)"
    assert_agree(ndc, [program], arrays, "--memory", "4M", rtol=1e-5)
    arguments = [f"{program}[0]", "t=t.npy", "d=d.npy"]
    small = ndc.array(*arguments, "--memory", "4M", "-j", "1")
    np.testing.assert_array_equal(small, ndc.array(*arguments))
