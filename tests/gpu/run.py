"""Checks ndc on a real GPU against NumPy, and then times it, beside CuPy if that is installed.

It needs only NumPy 2, about 6 GB in the temporary folder, and 16 GB on the device.
"""

import argparse
import contextlib
import os
import sys
import tempfile

import benchmark
import checks


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ndc", type=os.path.abspath)
    parser.add_argument("parts", nargs="*", help="'checks', or names of jobs; the default is all")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--every", type=int, default=1, help="run only each Nth check")
    parser.add_argument("--runs", type=int, default=3, help="the best of so many is reported")
    parser.add_argument(
        "--shrink",
        type=int,
        default=1,
        choices=[2**n for n in range(8)],
        help="divide the jobs' lengths, for a small GPU",
    )
    options = parser.parse_intermixed_args()
    parts = options.parts or ["checks", *benchmark.JOBS]
    if unknown := set(parts) - {"checks", *benchmark.JOBS}:
        parser.error(f"there is no {unknown.pop()}; the jobs are {', '.join(benchmark.JOBS)}")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        if "checks" in parts and not checks.run(options.ndc, options.device, options.every):
            return 1
        for name in parts:
            if name in benchmark.JOBS:
                benchmark.JOBS[name](
                    benchmark.Timer(options.ndc, options.device, options.runs, options.shrink)
                )
    return 0


if __name__ == "__main__":
    sys.exit(main())
