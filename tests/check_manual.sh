#!/bin/bash
# Runs every function's example, and checks that the manual is what their definitions give. With
# UPDATE=1 it rewrites the manual instead. Usage: check_manual.sh GENERATOR MANUAL
set -euo pipefail

generator=$(realpath "$1")
manual=$(realpath "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$generator" >actual.md
if [[ -n ${UPDATE:-} ]]; then cp actual.md "$manual"; fi
diff -u "$manual" actual.md
