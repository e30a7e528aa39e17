#!/bin/sh
# A row of statistics for each file, as CSV. Usage: file_statistics.sh NDC
set -eu

# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"

ndc 'makedirs("runs")
for n in range(1, 12) { save(f"runs/run{n}.npy", random.normal(n, 2, (64, 64), seed=n)) }'

step "Each file is read once, on every core, and the rows come in natural order." \
  "ndc --each 'dict(mean=mean(x), peak=max(x), low=sum(x < 0))' 'runs/*.npy' --format csv --precision 3 >runs.csv"
cat runs.csv
step "The result is a table like any other." \
  "ndc 'x[x.low > 100].address' runs.csv"
