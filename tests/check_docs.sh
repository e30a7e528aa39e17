#!/bin/bash
# Replays the `console` blocks of each page as one transcript, in a folder with a copy of examples/.
# Usage: check_docs.sh BUILD_FOLDER PAGE...
set -euo pipefail

build=$1
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for page in "$@"; do
  grep -qx '```console' "$page" || { echo "$page has no console block" >&2; exit 1; }
  # shellcheck disable=SC2016  # The transcript expands it.
  {
    echo '$ cp -R "$TESTS/../examples" .'
    awk '/^```/ { inside = ($0 == "```console"); next } inside' "$page"
  } >"$scratch/page${page//\//_}"
done
UPDATE='' "$(dirname "$0")/check_transcripts.sh" "$build" 2 "$scratch"/*
