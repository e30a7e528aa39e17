#!/bin/bash
# Runs each example in an empty folder, and compares its output with the .out file beside it.
# Usage: check_examples.sh NDC EXAMPLES_FOLDER
set -euo pipefail

ndc=$(realpath "$1")
examples=$(realpath "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$examples/demo.sh" "$ndc" | diff -u "$examples/demo.out" -
for script in "$examples"/*.ndc; do
  (cd "$(mktemp -d -p "$scratch")" && "$ndc" -f "$script") | diff -u "${script%.ndc}.out" -
done
