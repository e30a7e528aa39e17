#!/bin/sh
# Checks the layout and style of all code, tests too. Usage: lint.sh BUILD_FOLDER JOBS
set -eu

files() { find cli engine io parser tests examples packaging scripts -name "$1" -print0; }

# Debian 12 has no ruff, and no NumPy 2 for mypy to read. Its clang-tidy spends most of its time in
# the system's headers, which later versions skip.
tools="$(realpath "$1")/lint-tools"
[ -x "$tools/bin/clang-tidy" ] ||
  micromamba create -q -y -p "$tools" -c conda-forge python=3.12 'numpy>=2' ruff mypy clang-tools=22 clang-22

echo "shellcheck"
files '*.sh' | xargs -0 shellcheck -x .ci/run share/ndc.bash
echo "ruff and mypy"
files '*.py' | xargs -0 "$tools/bin/ruff" check --no-cache --quiet
files '*.py' | xargs -0 "$tools/bin/ruff" format --no-cache --quiet --diff
files '*.py' | grep -zvE '/(test_[a-z_0-9]*|conftest|servers|scipy_programs)\.py$' |
  xargs -0 "$tools/bin/mypy" --ignore-missing-imports --strict --no-error-summary --cache-dir "$1/mypy-cache"
echo "clang-format"
{ files '*.h'; files '*.cpp'; } | xargs -0 clang-format --dry-run --Werror
echo "clang-tidy"
# The units that include most files go first, so that none runs by itself at the end.
units=$(sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "$1/compile_commands.json" |
  xargs -d '\n' grep -c '^#include ".*\.cpp"$' | sort -t: -k2 -rn | sed 's/:[0-9]*$//')
covered=$(echo "$units"; echo "$units" | xargs -d '\n' sed -n 's/^#include "\(.*\.cpp\)"$/\1/p')
if find "$PWD/cli" "$PWD/engine" "$PWD/io" "$PWD/parser" "$PWD/tests" -name '*.cpp' | grep -vxF "$covered"; then
  echo "These files are in no unit, so clang-tidy would not see them."
  exit 1
fi
# The analyser takes gigabytes in small pieces, which huge pages make quicker.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1
echo "$units" | xargs -d '\n' -n 1 -P "$2" scripts/tidy.sh "$1" "$tools/bin/clang-tidy"
