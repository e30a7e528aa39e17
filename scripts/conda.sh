#!/bin/sh
# Builds the conda package into a local channel, BUILD_FOLDER/conda/channel.
# Usage: conda.sh BUILD_FOLDER
set -eu

mkdir -p "$1/conda"
folder=$(realpath "$1/conda")

NDC_VERSION=$(sed -n 's/^project(ndc VERSION \([0-9.]*\) .*/\1/p' CMakeLists.txt)
NDC_BUNDLED=$folder/bundled
export NDC_VERSION NDC_BUNDLED
rm -rf "$NDC_BUNDLED"
mkdir "$NDC_BUNDLED"
# Four libraries, and the terms of all that is compiled in.
bundled="libasmjit-dev librandom123-dev libstb-dev tao-pegtl-dev"
# shellcheck disable=SC2086  # The list is meant to split.
{
  dpkg-query -L $bundled | grep -E '/include/|/cmake/|/libasmjit\.a$'
  printf '/usr/share/doc/%s/copyright\n' $bundled fonts-dejavu-core libboost-dev libeigen3-dev \
    libfast-float-dev libflatbuffers-dev libfmt-dev nlohmann-json3-dev
} | cut -c 2- | tar -C / --no-recursion --dereference -cf - -T - | tar -C "$NDC_BUNDLED" -xf -

PATH=$PATH:$folder/tools/bin
command -v rattler-build >/dev/null || micromamba create -q -y -p "$folder/tools" -c conda-forge rattler-build
# The index would keep the checksum of an earlier build with the same name.
rm -rf "$folder"/channel/linux-*
# Without a build id the paths stay the same, so that a compiler cache works.
rattler-build build --recipe packaging/conda --channel conda-forge --output-dir "$folder/channel" --no-build-id
# rattler-build leaves the package readable only by its owner.
chmod a+r "$folder"/channel/*/*.conda
echo "Install it with: conda create -n ndc -c $folder/channel -c conda-forge ndc"
