#!/bin/bash
# Fails if an object built for AVX2 or AVX-512 defines code that other objects could also define.
# The linker might keep that copy, and older processors would crash. Usage: isolated_kernels.sh OBJECT...
set -euo pipefail

code=$(nm --demangle --defined-only "$@" | grep -E ' [TWi] |_GLOBAL__sub_I')
! grep -Ev 'ndc::(ops|cpu)::avx(2|512)::|Eigen_avx(2|512)::' <<<"$code"
