#!/bin/sh
# Converts between formats, and checks that nothing is lost. Usage: convert_formats.sh NDC
set -eu

# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"

ndc 'dict(weights=float32(random.normal(size=(100, 30), seed=1)), bias=zeros(30, float32))' -o model.npz

step "A whole file, with compression." \
  "ndc x model.npz -o model.h5 --compress zstd && ndc diff model.npz model.h5 && ndc info model.h5"
step "Nothing is cast unless you ask." \
  "ndc x model.h5 -o half.safetensors --dtype float16 && ndc info half.safetensors"
step "One member as text." \
  "ndc 'x[:2, :3]' model.h5:/weights -o corner.csv && cat corner.csv"
step "A file for each member, and those back into one container." \
  "ndc --each x 'model.h5:/*' -o 'parts/{member}.npy' && ndc --each x parts/*.npy -o 'again.npz:{stem}'"
step "The round trip is exact." \
  "ndc diff model.npz again.npz && ls parts"
