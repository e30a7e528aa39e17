"""Times two ranks of one thread against one, and against a process without MPI."""

import subprocess
import sys
from pathlib import Path

from timing import in_data_folder, seconds_for

TESTS = Path(__file__).resolve().parents[1]
TARGET = 1.7
SHAPE = "(25000, 4000)"
HEAVY = "sin(x) ** 2.5 + tanh(x) * arctan(x) + exp(cos(x)) ** 0.3"

# The program and its other arguments. Only the first is bound by computing alone.
JOBS = {
    "compute": [f"nansum({HEAVY})", "x.npy", "-o", "out.npy"],
    "standardize": ["(x - mean(x, axis=0)) / std(x, axis=0)", "x.h5", "-o", "out.npy"],
    "compress": ["x * 2", "x.npy", "--compress", "gzip", "-o", "out.h5"],
    "histogram": ["histogram(x, 1000, (-5, 5))[0]", "x.npy", "-o", "out.npy"],
    "median": [f"median(nan_to_num({HEAVY}))", "x.npy", "-o", "out.npy"],
}


def on_ranks(ndc: str, ranks: int) -> list[str]:
    offline = [str(TESTS / "offline.sh"), str(Path(ndc).parent)]
    return [*offline, str(TESTS / "launch.sh"), str(ranks), ndc, "--mpi"]


def main() -> int:
    ratios = {}
    with in_data_folder(__doc__) as options:
        ndc = options.ndc
        if not Path("x.h5").exists():
            subprocess.run([ndc, f"random.normal(size={SHAPE}, seed=1)", "-o", "x.npy"], check=True)
            subprocess.run([ndc, "x", "x.npy", "--compress", "gzip", "-o", "x.h5"], check=True)
        print(f"{'':14}{'no MPI':>8}{'1 rank':>8}{'2 ranks':>8}{'ratio':>7}")
        for name, job in JOBS.items():
            if not name.startswith(options.jobs):
                continue
            plain, one, two = (
                min(seconds_for([*start, "-j", "1", *job], job[-1]) for _ in range(options.runs))
                for start in ([ndc], on_ranks(ndc, 1), on_ranks(ndc, 2))
            )
            ratios[name] = one / two
            print(f"{name:14}{plain:8.2f}{one:8.2f}{two:8.2f}{one / two:7.2f}", flush=True)
    is_short = ratios.get("compute", TARGET) < TARGET
    print("Short of target:", "compute" if is_short else "none")
    return is_short


if __name__ == "__main__":
    sys.exit(main())
