#!/bin/bash
# Installs the conda package into a new environment outside the checkout, and replays the manual and
# hdf5_2.txt with it. Usage: check_conda.sh BUILD_FOLDER
set -euo pipefail

build=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# A cache of its own, since each build of the package has the same name.
CONDA_PKGS_DIRS=$scratch/cache micromamba create -q -y -p "$scratch/env" -c "$build/conda/channel" -c conda-forge ndc
PATH=$scratch/env/bin:$PATH "$here/first_use.sh" libsleef liblzf libzip libtiff libcfitsio libunistring \
  libopenblas libcurl ndc-special ndc-sort | tee loaded.txt
[[ $(grep -cv "calling init: $scratch/env/" loaded.txt) == 0 ]]

mkdir programs
ln -s "$scratch/env/bin/ndc" "$build/ndc_replay" programs
docs=$scratch/env/share/doc/ndc
mapfile -t pages < <(grep -rlx --include='*.md' '```console' "$docs/docs")
"$here/../check_docs.sh" programs "$docs/README.md" "${pages[@]}"
"$here/../check_transcripts.sh" programs 2 "$here/hdf5_2.txt"
echo "The conda package works."
