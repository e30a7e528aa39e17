#!/bin/sh
# Includes point one way, no folder is crowded, and each library has one home.
# Usage: check_includes.sh SOURCE_FOLDER
set -eu
cd "$1"

# Lowest first. A part may include itself and those before it in its list.
engine="base types storage parallel ops graph plan backends exec algorithms interpreter library"
io="store codecs conventions formats"
most_files=40

# Prints each line that includes a match for the second pattern, in a file that matches the first.
includes() { grep -rnE "^#include [\"<]($2)" cli engine io parser | grep -E "^($1)" || true; }
only() { includes . "$2" | grep -vE "^($1)" || true; }

in_order() {
  below=""
  for part in $2; do
    below="$below${below:+|}$part"
    includes "$1/$part/" "$1/" | grep -vE "\"$1/($below)/" || true
  done
  find "$1" -mindepth 1 -maxdepth 1 -type d | grep -vE "^$1/($below)$" | sed 's/$/ has no place in the order/'
}

wrong=$(
  includes . 'tests/|\.\./'
  only cli/ cli/
  only 'cli/|io/' io/
  only 'cli/|parser/|engine/(interpreter|library)/' parser/
  includes parser/ engine/ | grep -v '"engine/base/' || true
  includes io/ engine/ | grep -vE '"engine/(base|types|storage)/' || true
  in_order engine "$engine"
  in_order io "$io"
  only 'engine/(parallel|exec)/|cli/mpi_job\.' engine/parallel/ranks/

  only cli/ 'CLI/|histedit'
  only cli/plots/ stb_
  only parser/ tao/
  only 'engine/(ops|backends|algorithms)/' '(unsupported/)?Eigen/|sleef|Random123/'
  only engine/algorithms/sort/highway_module/ hwy/
  only engine/ops/special_module/ boost/
  only engine/backends/jit/x86/ asmjit/
  only engine/parallel/mpi/ 'mpi\.h'
  only io/formats/hdf5/ 'hdf5(_hl)?\.h'
  only io/codecs/ 'blosc|bzlib|lz4|lzf|zlib|zstd|libdeflate'
  only io/formats/tiff/ tiffio
  only io/formats/fits/ fitsio
  only io/store/remote/ curl/
  only io/ 'fast_float/|png|zip\.h'
  only 'io/|cli/' nlohmann/

  find cli engine io parser -name '*.h' -o -name '*.cpp' | sed 's|/[^/]*$||' | sort | uniq -c |
    awk -v most=$most_files '$1 > most { print $2 " has " $1 " files" }'
)
[ -z "$wrong" ] || { printf 'These break the layout:\n%s\n' "$wrong"; exit 1; }
