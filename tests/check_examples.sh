#!/bin/bash
# Runs each example in an empty folder, and compares its output with the .out file beside it. With
# UPDATE=1 it rewrites those instead. Usage: check_examples.sh NDC EXAMPLES_FOLDER
set -euo pipefail

ndc=$(realpath "$1")
examples=$(realpath "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for example in "$examples"/*.ndc "$examples"/*.sh; do
  cd "$(mktemp -d -p "$scratch")"
  case $example in
    */setup.sh) continue ;;
    *.sh) "$example" "$ndc" ;;
    *) "$ndc" --strict -f "$example" ;;
  esac >"$scratch/actual"
  if [[ -n ${UPDATE:-} ]]; then cp "$scratch/actual" "${example%.*}.out"; fi
  diff -u "${example%.*}.out" "$scratch/actual"
done
