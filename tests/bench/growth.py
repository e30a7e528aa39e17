"""Runs the jobs of size.py on 0.13 GB and on 1.3 GB, to see how their time grows."""

import os
import sys

from size import JOBS, measure, provide
from timing import in_data_folder

SIDES = (4000, 12650)


def main() -> int:
    short = []
    with in_data_folder(__doc__) as options:
        for side in SIDES:
            provide(side)
        os.sync()
        for name, job in JOBS.items():
            if not name.startswith(options.jobs):
                continue
            small, large = (
                min(measure(options.ndc, job, side)[0] for _ in range(options.runs))
                for side in SIDES
            )
            os.remove(f"out{job.suffix}")
            print(f"{name:16}{small:6.2f} s{large:7.2f} s{large / small:6.1f}x", flush=True)
            if large > job.growth * small:
                short.append(name)
    print("Short of target:", " ".join(short) or "none")
    return bool(short)


if __name__ == "__main__":
    sys.exit(main())
