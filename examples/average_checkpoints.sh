#!/bin/sh
# Averages the checkpoints of a training run, in their own dtype. Usage: average_checkpoints.sh NDC
set -eu

# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"

ndc 'for step in [500, 1000, 1500] {
    model = dict()
    for n in [1, 2, 10] {
        model[f"layers.{n}.weight"] = bfloat16(sin(arange(4096).reshape(64, 64) + n) + step / 1e4)
    }
    model["position_ids"] = arange(64)
    model.attrs = dict(format="pt", step=str(step))
    save(f"ck{step}.safetensors", model)
}'

step "Each member is averaged over the files. Integers that they share are passed on." \
  "ndc 'mean(x, 0)' 'ck*.safetensors' -o mean.safetensors --memory 256M; ndc mean.safetensors"
step "How far is the mean from the last checkpoint?" \
  "ndc diff ck1500.safetensors mean.safetensors || true"
step "Arithmetic goes member by member too, and --shard-size splits the result." \
  "ndc 'del a.position_ids; del b.position_ids; (a + b) / 2' a=ck1000.safetensors b=ck1500.safetensors -o soup.safetensors --shard-size 16K; ls soup*"
step "The index opens as one group." "ndc stats soup.safetensors.index.json --format pretty --precision 3"
