"""The same expressions through ndc's `signal` and SciPy's."""

import itertools
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from conftest import Ndc, assert_same
from scipy_programs import assert_within, python_value

MODES = ["'full'", "'same'", "'valid'"]
SOS = "signal.butter(5, 0.2, output='sos')"


def each(pattern, *choices):
    return [pattern.format(*chosen) for chosen in itertools.product(*choices)]


@pytest.fixture
def arrays(rng):
    noise = rng.standard_normal
    found = {"s": np.sin(np.arange(700) / 11) + 0.3 * noise(700), "o": noise(301), "w": noise(8)}
    found |= {"r": noise((11, 90)), "k": noise((3, 4)), "v": noise((5, 70, 3))}
    found |= {"f": noise((18, 81)).astype("f4"), "z": noise((2, 64)) + 1j * noise((2, 64))}
    found |= {"i": rng.integers(-99, 99, (6, 50), "i2"), "big": rng.integers(0, 2**28, 40)}
    found |= {"steps": rng.integers(0, 5, 400), "walk": noise(6000).cumsum()}
    found["gap"] = np.where(np.arange(700) == 333, np.nan, found["s"])
    return found


def tolerance(_, want):
    """Relative to the largest element."""
    if want.dtype.kind not in "fc":
        return 0, 0
    size = np.max(abs(want), where=np.isfinite(want), initial=1e-3)
    return 0, size * (1e-10 if np.finfo(want.dtype).bits == 64 else 1e-4)


def compare(ndc, arrays, calls):
    assert_within(tolerance, ndc, [f"signal.{text}" for text in calls], arrays)


def test_convolution(ndc, arrays):
    pairs = ["s, w", "w, o", "w[:3], w[4:]", "r, k", "k, r", "v, v[:2, :5]", "z, z[:1, 3:9]"]
    pairs += ["i, i[:2, :3]", "f, f[:3, :3]", "gap, w", "w, gap[330:336]", "2.0, 3"]
    calls = each("{}({}, {})", ["convolve", "correlate", "fftconvolve"], pairs, MODES)
    calls += each("convolve({}, 'same', {})", pairs[:9], ["'direct'", "'fft'"])
    calls += each("convolve(s, array([1, {}, 2, 3]), {})", ["inf", "-inf"], MODES)
    # Here SciPy multiplies its padding by the infinity too, and so gives NaN.
    infinite = ["w[:3], array([inf, 1, 2, 3, 4, 5])", "r, array([[inf, 1], [2, 3]])"]
    calls += each("{}({}, {}, 'direct')", ["convolve", "correlate"], infinite, MODES)
    calls += ["convolve(big, big)", "convolve(s > 1, w > 0)", "correlate(gap, gap)"]
    calls += each("fftconvolve({}, {}, axes=1)", ["r, r[:, :7]", "r[:1], k", "f, f[:1, :4]"], MODES)
    calls += each("oaconvolve(walk, {}, {})", ["w", "s[:100] * 1j"], MODES)
    calls += ["fftconvolve(stack([walk, -walk], 1), k)", "fftconvolve(append(walk, nan), w)"]
    calls += ["fftconvolve(i[:, :1], i[:1])", "fftconvolve([], [1])"]
    calls += each(
        "{}2d({}, {}, {})",
        ["convolve", "correlate"],
        ["r, k", "k[:2], z", "i, i[:2, :3]"],
        MODES,
        ["fillvalue=2", "'wrap'", "'symm'"],
    )
    calls += each("correlation_lags({}, {}, {})", [4, 5], [2, 7], MODES)
    compare(ndc, arrays, calls)


def test_design(ndc, arrays):
    kinds = ["butter({}", "cheby1({}, 0.5", "cheby2({}, 40", "ellip({}, 1, 50"]
    bands = ["0.3", "0.6, 'high'", "[0.1, 0.35], 'bandpass'", "[3, 42], 'stop', fs=100"]
    bands += ["[2, 5], 'bp', analog=True", "7, analog=True"]
    designs = [kind.format(order) for kind in kinds for order in [1, 4, 5]]
    calls = each("{}, {}, output={})", designs, bands, ["'sos'", "'zpk'"])
    calls += each("{}, {})", designs[1::3], bands)
    calls += ["butter(0, 0.3)", "iirfilter(3, [0.2, 0.5], rs=30, ftype='Cheby2')"]
    calls += ["iirnotch(50, 30, 1000)", "iirpeak(0.3, 5)", "kaiserord(65, 0.05)"]
    calls += each(
        "firwin(21, {}, pass_zero={})", ["0.3", "[0.2, 0.5]", "[0.1, 0.2, 0.7]"], [True, False]
    )
    calls += ["firwin(8, 9, fs=50, window=('kaiser', 4), scale=False)", "firwin(1, 0.5)"]
    calls += ["firwin(40, [1, 2], width=0.5, fs=10, pass_zero='bandpass')"]
    calls += each("freqz(w, {})", ["1", "[1, 0.5], 7, True", "2, 5, include_nyquist=True"])
    calls += ["freqz(w, [2, 1], [1.0, 20], fs=100)", f"freqz_sos({SOS}, 9, fs=8)"]
    compare(ndc, arrays, calls)


def test_windows(ndc, arrays):
    plain = "barthann bartlett blackman blackmanharris bohman boxcar cosine exponential flattop"
    plain += " hamming hann lanczos nuttall parzen tri tukey hann_symmetric"
    windows = [repr(name) for name in plain.split()] + ["4.5", "('tukey', 0.3)", "('tukey', 0)"]
    windows += ["('gaussian', 2)", "('general gaussian', 1.5, 3)", "('general_hamming', 0.6)"]
    windows += ["('general_cosine', [0.5, 0.3, 0.2])", "('chebwin', 60)", "('kaiser', 8)"]
    windows += ["'taylor'", "('taylor', 6, 50, False)", "('dpss', 2.5)"]
    calls = each("get_window({}, {})", windows, ["9", "10", "9, False"])
    calls += ["get_window(('kbd', 4), 10, False)"]
    calls += ["windows.hann(0)", "windows.hann(1)", "windows.exponential(6, 1, 2, False)"]
    compare(ndc, arrays, calls)


def test_filters(ndc, arrays):
    signals = ["s", "gap", "r", "v, axis=1", "r.T, axis=0", "f", "z", "i"]
    filters = ["[0.5, 0.5], [2, -0.9]", "w, 2", "*signal.butter(3, 0.3)", "[1j], [1, 0.5, 0.1]"]
    calls = each("{}({}, {})", ["lfilter", "filtfilt"], filters, signals)
    sections = [SOS, f"{SOS}.astype(float32)", "signal.butter(7, [0.2, 0.6], 'bp', output='sos')"]
    calls += each("{}({}, {})", ["sosfilt", "sosfiltfilt"], sections, signals)
    calls += each("lfilter(w[:3], {}, v, 1, {})", ["1", "[1, 0.4]"], ["v[:, :2]", "v[:1, :2, :1]"])
    calls += ["lfilter(w, [1, 0.5], s[:2], zi=w[1:])", "lfilter(w, 1, s[:2], zi=w[1:])"]
    calls += ["lfilter([2.0], [4], s)", "lfilter(w, [1, 0.5], zeros((0, 4)))"]
    calls += [f"sosfilt({SOS}, v, 1, arange(90).reshape(3, 5, 2, 3))", f"sosfilt_zi({SOS})"]
    calls += each("lfilter_zi({})", filters)
    pads = ["padtype='even'", "padtype='constant', padlen=3", "padtype=None", "padlen=0"]
    calls += each("sosfiltfilt({}, r, {})", [SOS], pads)
    calls += each(
        "filtfilt({}, {}, method='gust', irlen={})", filters[::2], ["s", "v, 1"], [None, 30]
    )
    compare(ndc, arrays, calls)


def test_smoothing(ndc, arrays):
    modes = ["'interp'", "'mirror'", "'nearest'", "'wrap'", "'constant', cval=2"]
    fits = ["s, 21, 3", "r, 6, 2, 1, 0.5, 0", "f, 5, 2, 2", "i, 1, 0", "w, 8, 1, 3"]
    calls = each("savgol_filter({}, mode={})", fits, modes)
    calls += each("savgol_filter(w, 21, 2, mode={})", modes[1:])
    calls += each("savgol_coeffs({})", ["7, 2", "6, 3, 1", "5, 2, 1, 0.1, 4, 'dot'"])
    calls += each("medfilt({})", ["s, 5", "i", "f, (1, 7)", "v, 3", "w, 11"])
    calls += ["medfilt2d(r)", "medfilt2d(f, [3, 5])"]
    calls += each("detrend({}, type={})", ["s", "v, 1", "f", "z", "i, 0", "w[:1]"], ["'l'", "'c'"])
    calls += ["detrend(r, bp=[40, 10, 41])", "detrend(s, bp=100)"]
    compare(ndc, arrays, calls)


def test_resampling(ndc, arrays):
    signals = ["s", "o", "f", "z.T", "z.T[1:]", "i"]
    calls = each("resample({}, {})", signals, [1, 2, 33, 64, 800])
    windows = ["'hann'", "arange(301.0)", "lambda at: exp(-at)"]
    calls += each("resample({}, 50, window={})", ["o", "o * 1j"], windows)
    calls += ["resample(r, 7, arange(90) / 3, 1)", "resample(z, 70, axis=1, domain='freq')"]
    calls += each("resample_poly({}, {})", [*signals, "gap"], ["3, 2", "1, 7", "8, 2", "2, 2"])
    modes = "constant wrap edge symmetric reflect antireflect antisymmetric smooth line".split()
    pads = [*modes, "mean", "median", "minimum", "maximum"]
    calls += each("resample_poly(r[:, :9], 2, 3, 1, padtype='{}')", pads)
    calls += ["resample_poly(s, 2, 5, window=w, cval=1.5)", "resample_poly(s, 160.0, 147)"]
    calls += each("upfirdn(w, r, {}, mode='{}')", ["3, 2", "1, 4, 0", "11"], modes[:2])
    calls += each(
        "decimate({}, ftype={}, zero_phase={})",
        ["s, 4", "f, 3", "z, 2, 3", "i, 5", "v, 2, axis=1"],
        ["'iir'", "'fir'"],
        [True, False],
    )
    calls += each("hilbert({})", ["s", "o", "f", "i, axis=0", "r, 128", "r, 7", "w[:1]"])
    compare(ndc, arrays, calls)


def test_spectra(ndc, arrays):
    signals = ["s", "gap", "f", "z", "i", "v, axis=1", "r.T, axis=-2"]
    estimates = ["welch", "spectrogram", "stft"]
    calls = each("{}({}, nperseg={})", estimates, signals, [16, 25])
    calls += each("periodogram({})", [*signals, "o, nfft=100", "o, 5, 'hann', 400", "w, window=w"])
    options = ["detrend='linear'", "detrend=False", "scaling='spectrum'", "return_onesided=False"]
    options += ["nfft=301", "noverlap=0", "noverlap=250", "window=s[:256]", "fs=50", "nperseg=999"]
    calls += each("{}(s, {})", estimates, options)
    calls += each("{}(v, nperseg=16, axis=1, detrend=lambda d: d - d.mean())", estimates)
    calls += each("welch(r, nperseg={}, average='median')", [8, 20, 90])
    calls += each("spectrogram(s, mode='{}')", ["complex", "magnitude"])
    calls += each("spectrogram(z, nperseg=16, mode='{}')", ["angle", "phase"])
    calls += each("stft(o, nperseg=40, {})", ["boundary='odd'", "boundary=None", "padded=False"])
    pairs = ["s, o", "r, r[0]", "z, z[::-1]", "f, f[::-1]"]
    calls += each("{}({}, 3, nperseg=16)", ["csd", "coherence"], pairs)
    calls += ["csd(s, s[::-1], nperseg=64, average='median')", "welch(zeros(0))"]
    compare(ndc, arrays, calls)


def test_peaks(ndc, arrays):
    conditions = ["", "height=0.5", "height=(None, 3), threshold=(0.1, 2)", "plateau_size=(2, 3)"]
    conditions += ["prominence=1", "prominence=(0.5, 4), wlen=7.5", "width=(1, 9), rel_height=1"]
    conditions += ["height=0, threshold=0, prominence=0, width=2, plateau_size=1", "height=1e9"]
    calls = each("find_peaks({}, {})", ["s", "gap", "steps", "walk", "w[:0]", "w[:2]"], conditions)
    calls += each("find_peaks({}, distance={}, height=-9)", ["s", "walk"], [1, 7.5, 10**4])
    calls += ["find_peaks(s, height=(s[::-1], 1))", "find_peaks(arange(3000) % 2, width=0)"]
    calls += each("peak_prominences(walk, arange(0, 6000, 7), {})", [None, 2, 1500])
    calls += ["find_peaks(arange(40000) * 0.01 + sin(arange(40000)), prominence=1)"]
    calls += ["peak_widths(s, [3, 17, 699], 0.8)", "peak_widths(s, [])"]
    calls += ["peak_widths(s, [17], 1, signal.peak_prominences(s, [17], 9))"]
    compare(ndc, arrays, calls)


def test_what_scipy_refuses(tmp_path, monkeypatch, arrays):
    monkeypatch.chdir(tmp_path)
    np.savez("in.npz", **arrays)
    start = "s = x.s; r = x.r; k = x.k; w = x.w; z = x.z; signal."
    for text in [
        *["convolve(s, r)", "convolve([], w)", "convolve(r, r.T, 'valid')", "convolve2d(s, w)"],
        *["fftconvolve(r, k, axes=1)", "butter(2, 1)", "butter(2, [0.1, 0.2])", "butter(-1, 0.5)"],
        *["butter(2, [0.3, 0.1], 'bp')", "butter(2, 1, analog=True, fs=9)", "cheby1(2, -1, 0.5)"],
        *["firwin(4, 0.5, pass_zero=False)", "firwin(5, [])", "get_window('kaiser', 4)"],
        *["get_window('hann', 0)", "get_window(('hann', 2), 4)", "lfilter(w, [0, 1], s)"],
        *["lfilter([1], [1, 2], [3])", "lfilter(w, 1, s, zi=w)", "sosfilt(ones((1, 6)) * 2, s)"],
        *["sosfilt(k, s)", f"sosfilt({SOS}, r, zi=ones((3, 1, 2)))", "filtfilt(w, 1, s[:24])"],
        *["lfilter_zi(1, [1, -1])", "savgol_filter(w, 9, 2)", "savgol_filter(s, 3, 3)"],
        *["medfilt(s, 4)", "medfilt(z)", "detrend(s, bp=701)", "hilbert(z)", "resample(s, 0)"],
        *["resample_poly(s, 1.5, 2)", "resample_poly(s, 1, 2, padtype='mean', cval=0)"],
        *["decimate(w, 2)", "welch(s, noverlap=256)", "welch(s, nfft=9)", "welch(w, window=s)"],
        *["find_peaks(r)", "find_peaks(s, distance=0.5)", "find_peaks(s, height=w)"],
        *["peak_prominences(s, [700])", "peak_prominences(s, [1.0])", "peak_widths(s, [1], -1)"],
    ]:
        with pytest.raises((ValueError, TypeError, ArithmeticError, NotImplementedError)):
            python_value("signal." + text, arrays)
        assert "error" in Ndc({}).error(start + text, "in.npz"), text


def test_dimension_names(ndc, arrays):
    times = np.arange(70) / 4
    cube = xr.DataArray(arrays["v"], {"time": times, "site": [7, 8, 9]}, ("run", "time", "site"))
    cube.to_dataset(name="v").to_netcdf(
        "in.nc", encoding={"v": {"zlib": True, "chunksizes": (2, 9, 2)}}
    )
    for text, keeps_times in [
        (f"sosfiltfilt({SOS}, x, AXIS)", True),
        ("lfilter([1.0], [1, 0.5], x, AXIS, x[:, :1])[0]", True),
        ("savgol_filter(x, 5, 2, axis=AXIS)", True),
        ("detrend(x, AXIS)", True),
        ("fftconvolve(x, ones((1, 3, 1)), 'same', AXIS)", True),
        ("resample_poly(x, 2, 3, AXIS)", False),
        ("welch(x, nperseg=16, axis=AXIS)[1]", False),
    ]:
        Path("out.nc").unlink(missing_ok=True)
        ndc.run("signal." + text.replace("AXIS", "'time'"), "in.nc:/v", "-o", "out.nc:/y")
        got = xr.load_dataset("out.nc").y
        want = python_value("signal." + text.replace("AXIS", "1"), {"x": arrays["v"]})
        np.testing.assert_allclose(got.values, want, atol=1e-12)
        assert (got.dims, list(got.site)) == (cube.dims, [7, 8, 9])
        assert np.array_equal(got.time, times) == keeps_times


def test_a_signal_longer_than_memory(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    x = rng.standard_normal(5_000_000)
    np.save("x.npy", x)
    for text in [
        f"sosfilt({SOS}, x)",
        f"sosfiltfilt({SOS}, x.reshape(20, -1))",
        "fftconvolve(x, x[:300], 'same')",
        "resample_poly(x, 1, 3)",
        "welch(x, nperseg=2048)[1]",
        "spectrogram(x)[2]",
        "find_peaks(x, height=3, width=1)[1]['widths']",
    ]:
        small = Ndc({}).array("signal." + text, "x.npy", "--memory", "4M", "-j", "3")
        want = python_value("signal." + text, {"x": x})
        np.testing.assert_allclose(small, want, rtol=0, atol=1e-11)
        assert_same(Ndc({}).array("signal." + text, "x.npy", "-j", "1"), small)
