#!/bin/sh
# Runs clang-tidy on one translation unit, unless it has passed with the same text, project headers,
# flags and checks. Usage: tidy.sh BUILD_FOLDER CLANG_TIDY FILE
set -eu

key=$({
  "$2" --version
  grep -F -- "-c $3\"" "$1/compile_commands.json"
  c++ -std=c++20 -I"$PWD" -MM -MG "$3" | tr ' ' '\n' | grep -F "$PWD/" | xargs cat .clang-tidy "$0"
} | sha256sum | cut -d' ' -f1)
[ ! -e "$1/tidy/$key" ] || exit 0
# The analyser loses track of doctest's strings. The sanitizers find leaks in tests.
case $3 in */ndc_units.dir/*) skipped=-clang-analyzer-cplusplus.NewDeleteLeaks ;; *) skipped="" ;; esac
"$2" -p "$1" --config-file=.clang-tidy --checks="$skipped" --quiet --extra-arg=-Wno-unknown-warning-option \
  --extra-arg=-Qunused-arguments --extra-arg=-fno-caret-diagnostics "$3"
mkdir -p "$1/tidy"
: >"$1/tidy/$key"
