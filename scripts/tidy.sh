#!/bin/sh
# Runs clang-tidy on one translation unit, unless it has passed with the same text, project headers,
# flags and checks. Usage: tidy.sh BUILD_FOLDER FILE
set -eu

key=$({
  clang-tidy --version
  grep -F -- "-c $2\"" "$1/compile_commands.json"
  c++ -std=c++20 -I"$PWD" -MM -MG "$2" | tr ' ' '\n' | grep -F "$PWD/" | xargs cat .clang-tidy "$0"
} | sha256sum | cut -d' ' -f1)
[ ! -e "$1/tidy/$key" ] || exit 0
# The analyser loses track of doctest's strings. The sanitizers find leaks in tests.
case $2 in */ndc_units.dir/*) skipped=-clang-analyzer-cplusplus.NewDeleteLeaks ;; *) skipped="" ;; esac
clang-tidy -p "$1" --config-file=.clang-tidy --checks="$skipped" --quiet --extra-arg=-Wno-unknown-warning-option \
  --extra-arg=-fno-caret-diagnostics "$2"
mkdir -p "$1/tidy"
: >"$1/tidy/$key"
