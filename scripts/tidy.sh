#!/bin/sh
# Runs clang-tidy on one file, unless it has passed with the same text, project headers, flags and
# checks. Usage: tidy.sh BUILD_FOLDER FILE
set -eu

key=$({
  clang-tidy --version
  grep -F -- "-c $PWD/$2\"" "$1/compile_commands.json"
  c++ -std=c++20 -I. -MM -MG "$2" | tr ' ' '\n' | grep -E '^(cli|engine|io|parser|tests)/' |
    xargs cat .clang-tidy "$0"
} | sha256sum | cut -d' ' -f1)
[ ! -e "$1/tidy/$key" ] || exit 0
clang-tidy -p "$1" --quiet --extra-arg=-Wno-unknown-warning-option \
  --extra-arg=-fno-caret-diagnostics "$2"
mkdir -p "$1/tidy"
: >"$1/tidy/$key"
