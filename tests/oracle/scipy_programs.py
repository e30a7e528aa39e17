"""Runs many expressions through one ndc process, and through SciPy."""

import warnings
from pathlib import Path

import astropy.stats
import numpy as np
from scipy import optimize, spatial, special, stats


def sigma_clip(*arguments, **options):
    """astropy's, with NaN in place of its mask."""
    result = astropy.stats.sigma_clip(*arguments, **options)
    if isinstance(result, tuple):
        return np.ma.filled(result[0], np.nan), *result[1:]
    return np.ma.filled(result, np.nan)


NAMES = {name: getattr(np, name) for name in np.__all__}
NAMES |= {"optimize": optimize, "spatial": spatial, "special": special, "stats": stats}
NAMES |= {"sigma_clip": sigma_clip}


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


def assert_agree(ndc, expressions, arrays, *options, rtol=1e-11, atol=1e-13):
    """Compares dtype, shape and values, and goes through the items of a tuple."""
    lines, wanted = ["results = {}"], []
    for expression in expressions:
        value = python_value(expression, arrays)
        is_tuple = isinstance(value, tuple)
        lines.append(f"items = {expression}" if is_tuple else f"items = [{expression}]")
        for index, item in enumerate(value if is_tuple else [value]):
            lines.append(f"results['r{len(wanted)}'] = asarray(items[{index}])")
            wanted.append((f"item {index} of {expression}", np.asarray(item)))
    run_script(ndc, [*lines, "save('results.npz', results)"], arrays, *options)
    failures = []
    with np.load("results.npz") as results:
        for number, (name, want) in enumerate(wanted):
            got = results[f"r{number}"]
            if (got.dtype, got.shape) != (want.dtype, want.shape):
                failures.append(f"{name}: {got.dtype} {got.shape}, not {want.dtype} {want.shape}")
                continue
            coarse = 100 * np.finfo(want.dtype).eps if want.dtype.kind == "f" else 0
            close = np.isclose(got, want, max(rtol, coarse), atol and max(atol, coarse / 10), True)
            if not close.all():
                at = np.argwhere(~close)[:3].tolist()
                failures.append(f"{name}: {got[~close][:3]}, not {want[~close][:3]}, at {at}")
    assert not failures, "\n".join(failures)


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
