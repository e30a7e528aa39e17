#!/bin/sh
# Checks the layout and style of all code, tests too. Usage: lint.sh BUILD_FOLDER JOBS
set -eu

files() { find cli engine io parser tests examples scripts -name "$1" -print0; }

echo "shellcheck"
files '*.sh' | xargs -0 shellcheck -x .ci/run share/ndc.bash
echo "ruff and mypy"
# Debian 12 has no ruff, and no NumPy 2 for mypy to read.
if ! command -v ruff >/dev/null || ! command -v mypy >/dev/null; then
  tools="$(realpath "$1")/python-tools"
  [ -x "$tools/bin/mypy" ] || micromamba create -q -y -p "$tools" -c conda-forge python=3.12 'numpy>=2' ruff mypy
  PATH="$PATH:$tools/bin"
fi
files '*.py' | xargs -0 ruff check --no-cache --quiet
files '*.py' | xargs -0 ruff format --no-cache --quiet --diff
files '*.py' | grep -zvE '/(test_[a-z]*|conftest)\.py$' |
  xargs -0 mypy --ignore-missing-imports --strict --no-error-summary --cache-dir "$1/mypy-cache"
echo "clang-format"
{ files '*.h'; files '*.cpp'; } | xargs -0 clang-format --dry-run --Werror
echo "clang-tidy"
sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "$1/compile_commands.json" |
  xargs -d '\n' -n 1 -P "$2" scripts/tidy.sh "$1"
