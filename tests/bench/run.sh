#!/bin/bash
# Measures the figures in docs/performance.md. It needs 9 GB in $TMPDIR. Usage: run.sh NDC
set -euo pipefail

"$(dirname "$0")/../../scripts/install-packages.sh" bench
ndc=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# Prints the best of 10 whole runs, on a warm page cache.
measure() {
  local name=$1
  shift
  hyperfine --shell=none --warmup 1 --runs 10 --prepare 'rm -f out.npy' --export-csv times.csv \
    --command-name "$name" "$ndc ${*@Q} -o out.npy" >/dev/null 2>&1
  awk -F, 'NR == 2 { printf "%-12s %7.1f ms\n", $1, 1000 * $7 }' times.csv
}

step=1
for name in a b c; do
  "$ndc" "3 * sin(arange(25_000_000) * $((step++)))" -o $name.npy
done
"$ndc" 'float32(sin(arange(50_000_000))).reshape(-1, 1000)' -o table.npy
sync

zscore='(x - mean(x, axis=0)) / std(x, axis=0)'
measure start 'arange(10).sum()'
measure arithmetic '2*a + 3*b*c' a=a.npy b=b.npy c=c.npy
measure masked-sum 'sum(where(a > 0.5, b*c, 0))' a=a.npy b=b.npy c=c.npy
measure trig 'sin(a)**2 + cos(b)*exp(-abs(c))' a=a.npy b=b.npy c=c.npy
measure zscore "$zscore" table.npy

"$ndc" 'float32(random.normal(size=(500_000, 10), seed=1))' -o rows.csv
"$ndc" 'uint16(random.normal(1000, 30, (400, 512, 512), seed=1))' -o frames.h5 --compress gzip
sync
measure csv 'mean(x, axis=0)' rows.csv
measure gzip 'mean(x, axis=0)' frames.h5

"$ndc" 'random.integers(1000, 2000, 10**8, uint16, seed=1)' -o raw.npy
"$ndc" 'random.integers(100, size=10**8, dtype=uint16, seed=2)' -o dark.npy
"$ndc" 'random.integers(1000, size=5 * 10**7, dtype=int32, seed=3)' -o counts.npy
sync

# Prints how much longer a program takes than with -q, which does not watch for wrapping. The runs
# alternate, so that both meet the same noise.
watching_cost() {
  for _ in $(seq 60); do
    hyperfine --shell=none --runs 1 --prepare 'rm -f out.npy' --export-csv times.csv \
      -n watching "$ndc ${*@Q} -o out.npy" -n quiet "$ndc ${*@Q} -o out.npy -q" >/dev/null 2>&1
    awk -F, 'NR == 2 { watching = $2 } NR == 3 { print 100 * (watching / $2 - 1) }' times.csv
  done | sort -g | awk -v name="$1" 'NR == 30 { printf "%s: watching costs %.0f%%\n", name, $1 }'
}

watching_cost '(x - y) * 3 + y' raw.npy dark.npy
watching_cost 'sum(x * x + 3 * x - 7)' counts.npy
watching_cost 'sum(x.astype(int64) ** 3 - x)' counts.npy

"$ndc" 'float32(sin(arange(10**9))).reshape(-1, 1000)' -o big.npy
env time -f 'zscore of 4 GB: peak %M KiB' "$ndc" "$zscore" big.npy -o z.h5:/z --memory 128M
