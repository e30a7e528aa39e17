#!/bin/sh
# Includes point one way, and each library has one home. Usage: check_includes.sh SOURCE_FOLDER
set -eu
cd "$1"

# Prints each line that includes a match for the second pattern, in a file that matches the first.
includes() { grep -rnE "^#include [\"<]($2)" cli engine io mpi parser | grep -E "^($1)" || true; }
only() { includes . "$2" | grep -vE "^($1)" || true; }

wrong=$(
  includes . 'tests/|\.\./'
  only cli/ cli/
  only 'cli/|parser/' parser/
  only 'cli/|io/' io/
  includes 'io/|mpi/|engine/core/' engine/ | grep -v '"engine/core/' || true
  only cli/ 'CLI/|histedit'
  only parser/syntax/ tao/
  only engine/ '(unsupported/)?Eigen/|sleef|Random123/'
  only io/hdf5/ 'hdf5(_hl)?\.h|blosc|lz4|lzf|zstd'
  only io/ 'nlohmann/|fast_float/|libdeflate|png|zip\.h'
  only mpi/ 'mpi\.h'
)
[ -z "$wrong" ] || { printf 'These includes point the wrong way:\n%s\n' "$wrong"; exit 1; }
