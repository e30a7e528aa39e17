#!/bin/bash
# Replays transcripts and shows where the outcome differs from the text. With UPDATE=1 it rewrites
# them instead. With NDC_RANKS=N, under offline.sh, all runs on that many ranks.
# Usage: check_transcripts.sh BUILD_FOLDER THREADS TRANSCRIPT...
set -euo pipefail

build=$(realpath "$1")
threads=$2
shift 2
read -ra runner <<<"${NDC_EMULATOR:-}"

if [[ $("$build/ndc" 1+1 2>&1 || true) == *"this processor runs only"* ]]; then
  echo "this processor cannot run $NDC_ISA"
  exit 77
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin"
TESTS=$(realpath "$(dirname "$0")")
FIXTURES=$TESTS/fixtures
export TESTS FIXTURES

mpi=()
if [[ -n ${NDC_RANKS:-} ]]; then
  runner=("$TESTS/launch.sh" "$NDC_RANKS")
  mpi=(--mpi)
fi
printf '#!/bin/sh\nexec %s "%s" -j %s %s "$@"\n' "${runner[*]}" "$build/ndc" "$threads" "${mpi[*]}" \
  >"$scratch/bin/ndc"
chmod +x "$scratch/bin/ndc"

status=0
for transcript in "$@"; do
  path=$(realpath "$transcript")
  (cd "$(mktemp -d -p "$scratch")" &&
    PATH="$scratch/bin:$PATH" "${runner[@]}" "$build/ndc_replay" "$threads" "$path" "${mpi[@]}" \
      </dev/null) >"$scratch/actual"
  if [[ -n ${UPDATE:-} ]]; then cp "$scratch/actual" "$path"; fi
  diff -u "$path" "$scratch/actual" || status=1
done
exit $status
