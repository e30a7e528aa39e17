#!/bin/sh
# A short tour, on files in a temporary folder. Usage: demo.sh NDC
set -eu

# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"

step "Make a table of a million rows and three columns." \
  "ndc 'float32(sin(arange(10**6)[:, None] * [1, 2, 3]) * [1, 10, 100] + 50)' -o table.npy"
step "A bare file is x." \
  "ndc 'x.shape, x.dtype, x.max(axis=0)' table.npy"
step "Standardise each column into HDF5, streaming, within a memory budget." \
  "ndc '(x - mean(x, axis=0)) / std(x, axis=0)' table.npy -o z.h5:/z --memory 16M"
step "Look at the result." \
  "ndc 'x[1:5]' z.h5:/z --precision 4"
step "Name the inputs, and check one against the other." \
  "ndc 'max(abs(z * t.std(0) + t.mean(0) - t)) < tolerance' z=z.h5 t=table.npy tolerance=1e-3"
step "Arrays pass through pipes as .npy." \
  "ndc 'x > 140' table.npy -o - | ndc 'sum(x, axis=0)' -"
