#!/bin/bash
set -euo pipefail

bundled=$SRC_DIR/bundled/usr
# shellcheck disable=SC2086  # The compiler's package gives several arguments in CMAKE_ARGS.
cmake -B build -G Ninja $CMAKE_ARGS -DNDC_STATIC=OFF -DNDC_MPI=OFF -DNDC_TESTS=OFF -DNDC_AVX512=ON \
  -DCMAKE_PREFIX_PATH="$PREFIX;$bundled" -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=BOTH \
  -Dasmjit_DIR="$(echo "$bundled"/lib/*/cmake/asmjit)" -DNDC_FONT="$(find "$PREFIX" -name DejaVuSans.ttf)"
cmake --build build --parallel "$CPU_COUNT"
cmake --install build --strip
