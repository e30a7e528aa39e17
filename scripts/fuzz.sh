#!/bin/sh
# Fuzzes each target for so many seconds. The corpus and any findings stay in the build folder.
# Usage: fuzz.sh BUILD_FOLDER JOBS SECONDS [TARGET...]
set -eu

build=$1
jobs=$2
seconds=$3
shift 3
if [ $# != 1 ]; then
  [ $# != 0 ] || set -- tests/fuzz/inputs/*
  for target in "$@"; do basename "$target"; done |
    xargs -n 1 -P "$jobs" "$0" "$build" 1 "$seconds"
  exit
fi

corpus=$build/corpus/$1
mkdir -p "$corpus" "$build/findings"
words=""
# A FITS file comes in blocks of 2,880 bytes.
longest=$([ "$1" = fits ] && echo 11520 || echo 4096)
# shellcheck disable=SC2016  # The backquotes are Markdown's.
if [ "$1" = language ]; then
  { sed -n 's/^>>> //p' tests/transcripts/*.txt; sed -n 's/^  `\(.*\)` →.*/\1/p' docs/functions.md; } |
    split -l 1 -a 4 - "$corpus/line-"
  awk -v to="$corpus/python-" '/^#: / { n++; print "import numpy as np" >(to n) } n { print >(to n) }' \
    tests/oracle/python_programs.txt
  words=$build/words.txt
  {
    sed -n 's/^- `\([a-z_.0-9]*\)(.*/"\1("/p' docs/functions.md
    grep -o '[a-z_]*=' docs/functions.md | sort -u | sed 's/.*/", &"/'
    printf '"%s"\n' 9223372036854775807 '2**62' '2**32' -1 nan inf 1e308 1j None '[]' '()' '[[]]' '...'
    printf '"%s"\n' ':\x0a ' '\x0a  ' 'try:' 'except:' 'else:' 'finally:' 'raise ' 'with ' 'lambda ' '**' '{}' \
      'import os\x0a'
  } >"$words"
fi
export ASAN_OPTIONS=malloc_context_size=0
# In a program this large, the entropic schedule would take nine tenths of the time.
if NDC_FUZZ=$1 "$build/ndc_fuzz" -entropic=0 -max_total_time="$seconds" -max_len="$longest" -timeout=20 \
  -malloc_limit_mb=2048 -rss_limit_mb=4096 -artifact_prefix="$build/findings/$1-" \
  ${words:+"-dict=$words"} "$corpus" "tests/fuzz/inputs/$1" 2>"$build/$1.log"; then
  echo "$1: $(tail -n 1 "$build/$1.log")"
else
  echo "$1 failed; $build/$1.log has the report" >&2
  exit 1
fi
