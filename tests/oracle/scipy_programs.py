"""Runs many expressions through one ndc process, and through SciPy."""

import warnings
from pathlib import Path

import astropy.stats
import numpy as np
from scipy import ndimage, optimize, signal, spatial, special, stats


def sigma_clip(*arguments, **options):
    """astropy's, with NaN in place of its mask."""
    result = astropy.stats.sigma_clip(*arguments, **options)
    if isinstance(result, tuple):
        return np.ma.filled(result[0], np.nan), *result[1:]
    return np.ma.filled(result, np.nan)


NAMES = {name: getattr(np, name) for name in np.__all__}
NAMES |= {"optimize": optimize, "spatial": spatial, "special": special, "stats": stats}
NAMES |= {"ndimage": ndimage, "signal": signal, "sigma_clip": sigma_clip}


def python_value(expression, arrays):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return eval(expression, NAMES | arrays)


def run_script(ndc, lines, arrays, *options):
    for name, array in arrays.items():
        np.save(f"{name}.npy", array)
    loads = [f"{name} = load('{name}.npy')" for name in arrays]
    Path("script.ndc").write_text("\n".join(loads + lines) + "\n")
    return ndc.run("-f", "script.ndc", *options).stdout.decode()


def arrays_in(value, path=""):
    """Each array in nested tuples and dicts, after the subscripts that lead to it."""
    if not isinstance(value, tuple | dict):
        yield path, np.asarray(value)
        return
    for key in value if isinstance(value, dict) else range(len(value)):
        yield from arrays_in(value[key], f"{path}[{key!r}]")


def assert_within(tolerance, ndc, expressions, arrays, *options):
    """Compares dtypes, shapes and values. `tolerance(expression, want)` gives rtol and atol."""
    lines, wanted = [], []
    for expression in expressions:
        lines.append(f"result = {expression}")
        for path, want in arrays_in(python_value(expression, arrays)):
            lines.append(f"save('results.npz:r{len(wanted)}', asarray(result{path}))")
            wanted.append((expression + path, want, tolerance(expression, want)))
    Path("results.npz").unlink(missing_ok=True)
    run_script(ndc, lines, arrays, *options)
    failures = []
    with np.load("results.npz") as results:
        for number, (name, want, (rtol, atol)) in enumerate(wanted):
            got = results[f"r{number}"]
            if (got.dtype, got.shape) != (want.dtype, want.shape):
                failures.append(f"{name}: {got.dtype} {got.shape}, not {want.dtype} {want.shape}")
                continue
            is_exact = want.dtype.kind not in "fc" and atol < 1
            close = got == want if is_exact else np.isclose(got, want, rtol, atol, equal_nan=True)
            if not close.all():
                at = np.argwhere(~close)[:3].tolist()
                failures.append(f"{name}: {got[~close][:3]}, not {want[~close][:3]}, at {at}")
    assert not failures, "\n".join(failures)


def assert_agree(ndc, expressions, arrays, *options, rtol=1e-11, atol=1e-13):
    """With a tolerance for each element, which is wider for floats of less precision."""

    def tolerance(_, want):
        coarse = 100 * np.finfo(want.dtype).eps if want.dtype.kind == "f" else 0
        return max(rtol, coarse), atol and max(atol, coarse / 10)

    assert_within(tolerance, ndc, expressions, arrays, *options)


def assert_raise_alike(ndc, expressions, arrays):
    """Each is an error that an `except` clause for SciPy's class catches."""
    lines = []
    for number, expression in enumerate(expressions):
        try:
            python_value(expression, arrays)
        except (ValueError, TypeError, RuntimeError) as error:
            caught = type(error).__name__
        else:
            raise AssertionError(f"SciPy accepts {expression}")
        lines += ["try:", f"    {expression}", f"except {caught}:", f"    print({number})"]
    printed = run_script(ndc, lines, arrays).split()
    assert [text for number, text in enumerate(expressions) if str(number) not in printed] == []
