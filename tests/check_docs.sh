#!/bin/bash
# Replays the `console` blocks of each page as one transcript.
# Usage: check_docs.sh BUILD_FOLDER PAGE...
set -euo pipefail

build=$1
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for page in "$@"; do
  transcript=$scratch/$(basename "$page")
  awk '/^```/ { inside = ($0 == "```console"); next } inside' "$page" >"$transcript"
  [[ -s $transcript ]] || { echo "$page has no examples"; exit 1; }
done
UPDATE='' "$(dirname "$0")/check_transcripts.sh" "$build" 2 "$scratch"/*
