"""Averages two bfloat16 checkpoints of 2 GB, beside safetensors with ml_dtypes."""

import argparse
import os
import sys
import time
from pathlib import Path

import ml_dtypes
import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from timing import in_child, in_data_folder, seconds_for

INPUTS = ["ck0.safetensors", "ck1.safetensors"]
OURS, THEIRS, PEAK = "out.safetensors", "peer.safetensors", "peak.txt"
PROGRAMS = {
    "checkpoints": ["(a + b) / 2", f"a={INPUTS[0]}", f"b={INPUTS[1]}"],
    "checkpoints-mean": ["mean(x, 0)", "ck*.safetensors"],
}
BUDGET_MIB = 256
TARGET = 2


def provide() -> None:
    for seed, path in enumerate(INPUTS):
        if Path(path).exists():
            continue
        random = np.random.default_rng(seed)
        values = random.standard_normal((4096, 4096), np.float32).astype(ml_dtypes.bfloat16)
        layers = {f"layers.{number}.weight": np.roll(values, number) for number in range(60)}
        save_file(layers, path, {"format": "pt"})


def peer_seconds() -> float:
    Path(THEIRS).unlink(missing_ok=True)
    start = time.perf_counter()
    a, b = map(load_file, INPUTS)
    save_file({name: (a[name] + b[name]) / 2 for name in a}, THEIRS, {"format": "pt"})
    return time.perf_counter() - start


def verify() -> None:
    with safe_open(OURS, "np") as ours, safe_open(THEIRS, "np") as theirs:
        np.testing.assert_equal((ours.keys(), ours.metadata()), (theirs.keys(), theirs.metadata()))
        for name in theirs.keys():  # noqa: SIM118
            got, want = ours.get_tensor(name), theirs.get_tensor(name)
            np.testing.assert_equal(got.dtype, np.dtype(ml_dtypes.bfloat16))
            np.testing.assert_array_equal(got.view(np.uint16), want.view(np.uint16))


def meets_targets(options: argparse.Namespace) -> bool:
    in_child(provide)
    os.sync()
    ours: dict[str, list[float]] = {name: [] for name in PROGRAMS}
    peaks = dict.fromkeys(PROGRAMS, 0.0)
    theirs = []
    for run in range(options.runs):
        theirs.append(in_child(peer_seconds))
        for name, program in PROGRAMS.items():
            command = [options.ndc, *program, "-o", OURS, "--memory", f"{BUDGET_MIB}M"]
            ours[name].append(seconds_for(["time", "-f", "%M", "-o", PEAK, *command], OURS))
            peaks[name] = max(peaks[name], int(Path(PEAK).read_text()) / 1024)
            if run == 0:
                in_child(verify)
    for path in (OURS, THEIRS, PEAK):
        os.remove(path)
    for name, seconds in ours.items():
        print(
            f"{name:20} ndc {1000 * min(seconds):7.1f} ms  ml_dtypes {1000 * min(theirs):7.1f} ms"
            f"{min(theirs) / min(seconds):8.2f}x  target {TARGET}x  peak {peaks[name]:.0f} MiB",
            flush=True,
        )
    slowest = max(map(min, ours.values()))
    return min(theirs) / slowest >= TARGET and max(peaks.values()) <= BUDGET_MIB


if __name__ == "__main__":
    with in_data_folder(__doc__) as chosen:
        sys.exit(not meets_targets(chosen))
