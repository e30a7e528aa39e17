#!/bin/sh
# Prints the path of a Python with NumPy 2, which Debian 12 lacks, and the packages named. It is the one
# that PYTHON names, or else is installed in FOLDER from conda-forge.
# Usage: conda-python.sh FOLDER PACKAGE...
set -eu

folder=$1
shift
set -- python=3.12 'numpy>=2' "$@"
if [ -z "${PYTHON:-}" ] && [ "$(cat "$folder/packages.txt" 2>/dev/null)" != "$*" ]; then
  rm -rf "$folder"
  micromamba create -q -y -p "$folder" -c conda-forge "$@" >&2
  echo "$*" >"$folder/packages.txt"
fi
echo "${PYTHON:-$folder/bin/python}"
