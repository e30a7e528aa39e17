#!/bin/sh
# Checks the layout and style of all code, tests too. Usage: lint.sh BUILD_FOLDER JOBS
set -eu

files() { find cli engine io parser tests examples scripts -name "$1" -print0; }

echo "shellcheck"
files '*.sh' | xargs -0 shellcheck .ci/run
echo "clang-format"
{ files '*.h'; files '*.cpp'; } | xargs -0 clang-format --dry-run --Werror
echo "clang-tidy"
files '*.cpp' | xargs -0 -n 1 -P "$2" clang-tidy -p "$1" --quiet \
  --extra-arg=-Wno-unknown-warning-option --extra-arg=-fno-caret-diagnostics
