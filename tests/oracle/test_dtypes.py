"""Small floats against ml_dtypes, and times and text against NumPy."""

import h5py
import ml_dtypes
import numpy as np
import pytest
import xarray as xr
from conftest import assert_same

SMALL = ["bfloat16", "float8_e4m3fn", "float8_e5m2"]
UNITS = ["Y", "M", "W", "D", "h", "15m", "s", "ms", "us", "ns"]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def codes_of(name):
    dtype = np.dtype(getattr(ml_dtypes, name))
    return np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}"), dtype


def compare(ndc, programs, **arrays):
    np.savez("in.npz", **arrays)
    listed = ", ".join(f"r{number}={program}" for number, program in enumerate(programs))
    ndc.run(f"dict({listed})", *(f"{name}=in.npz:{name}" for name in arrays), "-o", "out.npz")
    with np.load("out.npz") as results:
        for number, program in enumerate(programs):
            print(program)
            assert_same(results[f"r{number}"], eval(program, vars(np) | vars(ml_dtypes) | arrays))


@pytest.mark.parametrize("name", SMALL)
def test_conversions_have_the_bits_of_ml_dtypes(ndc, rng, name):
    codes, dtype = codes_of(name)
    exact = codes.view(dtype).astype("f4")
    ties = (exact[1:].astype("f8") + exact[:-1]) / 2
    near = [np.nextafter(ties.astype("f4"), np.float32(end)) for end in (-np.inf, np.inf)]
    floats = np.concatenate([exact, ties.astype("f4"), *near, np.frombuffer(rng.bytes(8000), "f4")])
    bits = f".astype({name}).view({codes.dtype})"
    programs = [f"c.view({name}).astype(float32).view(uint32)", *(x + bits for x in "fdih")]
    doubles = np.nextafter(ties, np.inf)
    integers = rng.integers(-(2**40), 2**40, 999) >> rng.integers(0, 40, 999)
    halves = np.arange(0x7C01, dtype="u2").view("f2")
    compare(ndc, programs, c=codes, f=floats, d=doubles, i=integers, h=halves)


@pytest.mark.parametrize("name", SMALL)
def test_small_floats_round_after_each_operation(ndc, rng, name):
    a, b = (rng.choice(codes_of(name)[0], 999) for _ in "ab")
    p, q = f"a.view({name})", f"b.view({name})"
    programs = [f"{p} * {q} - {p}", f"{p} / {q}", f"nextafter({p}, {q})", f"maximum({p}, {q})"]
    programs = [f"({program}).astype(float32)" for program in programs]
    compare(ndc, [*programs, f"{p} < {q}", f"{p} + b.astype(float16)"], a=a, b=b)
    ordered = ndc.array(f"sort({p}).astype(float32)", "a=in.npz:a")
    assert_same(ordered, np.sort(a.view(name).astype("f4")))


@pytest.mark.parametrize("name", SMALL)
def test_finfo(ndc, name):
    fields = ["eps", "max", "tiny", "smallest_subnormal", "nmant", "nexp", "maxexp", "precision"]
    got = ndc.json(f"[{', '.join(f'float(finfo({name}).{field})' for field in fields)}]")
    assert got == [float(getattr(ml_dtypes.finfo(name), field)) for field in fields]


@pytest.mark.parametrize("name", SMALL)
def test_hdf5_holds_every_small_float(ndc, name):
    codes, dtype = codes_of(name)
    np.save("codes.npy", codes)
    for options in [[], ["--compress", "gzip"], ["--append"]]:
        ndc.run(f"x.view({name})", "codes.npy", "-o", "a.h5", *options)
    with h5py.File("a.h5") as file:
        assert_same(file["data"][...].astype("f4"), np.tile(codes.view(dtype).astype("f4"), 2))
    assert ndc.json("str(x.dtype)", "a.h5") == name
    assert_same(ndc.array(f"x.view({codes.dtype})", "a.h5"), np.tile(codes, 2))
    assert "float32 is saved" in ndc.run("x", "a.h5", "-o", "a.npy").stderr.decode()
    assert_same(np.load("a.npy"), np.tile(codes.view(dtype).astype("f4"), 2))


def some_times(rng, kind, unit):
    seconds = rng.integers(-(2**32), 2**32, 300).astype(f"{kind}[s]")
    times = (seconds + rng.integers(10**9, size=300).astype("m8[ns]")).astype(f"{kind}[{unit}]")
    times[rng.random(300) < 0.1] = "NaT"
    return times


@pytest.mark.parametrize("unit", UNITS)
def test_dates_in_each_unit(ndc, rng, unit):
    programs = [f"t.astype('M8[{other}]')" for other in UNITS]
    programs += ["t.astype(str)", f"t.astype(str).astype('M8[{unit}]')", "t - s", "t < s", "t != t"]
    programs += ["sort(t)", "argsort(t, kind='stable')", "unique(t)", "searchsorted(sort(t), s)"]
    programs += ["maximum(t, s)", "fmin(t, s)", "argmax(t)", "argmin(t)", "nanmin(t)", "diff(t)"]
    programs += ["where(isnat(t), s, t)", "concatenate([t, s])", "isin(t, t[:40])", "t + k"]
    times = {"t": some_times(rng, "M8", unit), "s": some_times(rng, "M8", "s")}
    compare(ndc, programs, **times, k=some_times(rng, "m8", "h"))


def test_durations(ndc, rng):
    programs = ["k + m", "k - m", "k * 3", "2.5 * k", "k / 7", "k // -7", "k / 0.3", "k / m", "-k"]
    programs += ["k // m", "k % m", "abs(k)", "sum(k)", "sum(w)", "mean(w)", "cumsum(w)", "k > m"]
    programs += ["median(w)", "quantile(w, 0.3)", "k.astype('m8[D]')", "k.astype(int64)", "ptp(w)"]
    programs += [
        "w.reshape(4, -1).sum(0)",
        "k.astype('m8[Y]')",
        "arange(w[0], w[0] + w[1], w[1] // 3)",
    ]
    whole = rng.integers(-(10**6), 10**6, 300).astype("m8[s]")
    compare(ndc, programs, k=some_times(rng, "m8", "h"), m=some_times(rng, "m8", "s"), w=whole)


def test_text(ndc, rng):
    letters = list("ab Ø€\u00a0_1")
    s, t = (
        np.array(["".join(rng.choice(letters, size)) for size in rng.integers(0, most, 600)])
        for most in (30, 3)
    )
    programs = [
        "s < t",
        "s == s[::-1]",
        "s + t",
        "sort(s)",
        "argsort(t, kind='stable')",
        "unique(t)",
    ]
    programs += ["searchsorted(sort(s), t, side='right')", "isin(t, s)", "where(s > 'a', s, t)"]
    programs += [
        "s.reshape(20, 30).T",
        "sort(s.reshape(20, 30), 0)",
        "concatenate([t, s])",
        "argmax(s)",
    ]
    programs += ["s[strings.str_len(s) > 9]", "s[argsort(t, kind='stable')]", "s.astype('U4')"]
    programs += [f"strings.{name}(s)" for name in ["upper", "lower", "strip", "lstrip", "rstrip"]]
    programs += [
        f"strings.{name}(s, t)" for name in ["find", "rfind", "count", "startswith", "endswith"]
    ]
    programs += ["strings.strip(s, 'aØ')", "strings.replace(s, t, '--')", "strings.slice(s, 3)"]
    programs += [
        f"strings.slice(s, {part})"
        for part in ["-9, -2", "2, None, 3", "20, 1, -2", "None, None, -1"]
    ]
    compare(ndc, programs, s=s, t=t)


def test_numbers_as_text(ndc, rng):
    reals = np.append(
        rng.standard_normal(200) * 10.0 ** rng.integers(-30, 30, 200), [np.nan, -np.inf]
    )
    programs = [
        f"{x}.astype(str){back}"
        for x, dtype in [("f", "float64"), ("i", "int64"), ("z", "complex128")]
        for back in ["", f".astype({dtype})"]
    ]
    compare(ndc, programs, f=reals, i=rng.integers(-(2**63), 2**63, 200), z=reals[:200] + 1.5j)


@pytest.mark.parametrize("kind", ["M8", "m8"])
@pytest.mark.parametrize("unit", ["D", "15m", "ns"])
def test_times_in_files(ndc, rng, kind, unit):
    times = some_times(rng, kind, unit)
    np.save("big.npy", times.astype(times.dtype.newbyteorder(">")))
    with h5py.File("theirs.h5", "w") as file:
        file["t"] = times.astype(h5py.opaque_dtype(times.dtype))
    assert_same(ndc.array("x", "theirs.h5"), times)
    for name in ["a.npz", "a.h5", "a.nc"]:
        ndc.run("dict(t=x)", "big.npy", "-o", name)
    assert_same(np.load("a.npz")["t"], times)
    with h5py.File("a.h5") as file:
        assert_same(file["t"][...], times)
    with xr.open_dataset("a.nc") as dataset:
        assert_same(dataset.t.values.astype(times.dtype), times)
