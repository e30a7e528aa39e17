"""Times integer programs with and without -q, which does not check for overflow."""

import os
from statistics import median

import numpy as np
from timing import in_data_folder, seconds_for

PAIRS = 60
JOBS = [
    ["(x - y) * 3 + y", "raw.npy", "dark.npy"],
    ["sum(x * x + 3 * x - 7)", "counts.npy"],
    ["sum(x.astype(int64) ** 3 - x)", "counts.npy"],
]

with in_data_folder(__doc__) as options:
    random = np.random.default_rng(1)
    np.save("raw.npy", random.integers(1000, 2000, 10**8, np.uint16))
    np.save("dark.npy", random.integers(100, size=10**8, dtype=np.uint16))
    np.save("counts.npy", random.integers(1000, size=5 * 10**7, dtype=np.int32))
    os.sync()
    for job in JOBS:
        command = [options.ndc, *job, "-o", "out.npy"]
        ratio = median(
            seconds_for(command, "out.npy") / seconds_for([*command, "-q"], "out.npy")
            for _ in range(PAIRS)
        )
        print(f"{job[0]}: checking costs {ratio - 1:.0%}")
