#!/bin/bash
# Replays transcripts and shows where the outcome differs from the text. With UPDATE=1 it rewrites
# them instead. With NDC_RANKS=N, under offline.sh, all runs on that many ranks.
# Usage: check_transcripts.sh BUILD_FOLDER THREADS TRANSCRIPT...
set -euo pipefail

build=$(realpath "$1")
threads=$2
shift 2
read -ra emulator <<<"${NDC_EMULATOR:-}"

if [[ $("$build/ndc" 'sum(arange(9) + 1)' 2>&1 || true) == *"this processor runs only"* ]]; then
  echo "skipped: this processor cannot run $NDC_ISA"
  exit 77
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin"
TESTS=$(realpath "$(dirname "$0")")
FIXTURES=$TESTS/fixtures
export TESTS FIXTURES BUILD=$build

# The REPL and completion are not for ranks, and --explain says more there.
{
  echo '#!/bin/sh'
  if [[ -n ${NDC_RANKS:-} ]]; then
    cat <<END
case " \$* " in
  *" -i "* | *" --complete "* | *" --explain "*) ;;
  *) exec "$TESTS/launch.sh" $NDC_RANKS "$build/ndc" -j $threads --mpi "\$@" ;;
esac
END
  fi
  echo "exec ${emulator[*]} \"$build/ndc\" -j $threads \"\$@\""
} >"$scratch/bin/ndc"
chmod +x "$scratch/bin/ndc"

replay() {
  if [[ -z ${NDC_RANKS:-} ]]; then
    "${emulator[@]}" "$build/ndc_replay" "$threads" "$1"
  else
    # Commands would take the output that mpirun gives a rank for a terminal.
    "$TESTS/launch.sh" "$NDC_RANKS" bash -o pipefail -c '"$@" | cat' bash \
      "$build/ndc_replay" "$threads" "$1" --mpi </dev/null
  fi
}

status=0
for transcript in "$@"; do
  path=$(realpath "$transcript")
  (cd "$(mktemp -d -p "$scratch")" && PATH="$scratch/bin:$PATH" replay "$path") >"$scratch/actual"
  if [[ -n ${UPDATE:-} ]]; then cp "$scratch/actual" "$path"; fi
  diff -u "$path" "$scratch/actual" || status=1
done
exit $status
