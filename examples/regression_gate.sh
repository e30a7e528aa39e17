#!/bin/sh
# A gate for CI: new results must match the stored ones. Usage: regression_gate.sh NDC
set -eu

# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"

ndc 't = linspace(0, 1, 50); dict(u=sqrt(1 + t), steps=50, seconds=1.9)' -o reference.h5
ndc 't = linspace(0, 1, 50); dict(u=(1 + t) / sqrt(1 + t), steps=50, seconds=2.3)' -o rounding.h5
ndc 'x.u[17] *= 1.001; x' rounding.h5 -o broken.h5

# Status 1 is a difference, and 2 a failure to compare.
gate() {
  status=0
  ndc diff reference.h5 "$1" --rtol 1e-12 --exclude seconds || status=$?
  echo "status $status"
}

step "Rounding and timings may change." "gate rounding.h5"
step "One element that is off by 0.1% may not." "gate broken.h5"
