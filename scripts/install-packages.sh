#!/bin/sh
# Installs the Debian packages that are missing for each purpose named: build, test, oracle,
# device, lint, bench, sanitize, package, clean-root.
# On other systems it only lists them.
set -eu

wanted=""
for purpose in "$@"; do
  case $purpose in
    build) wanted="$wanted g++ cmake ninja-build ccache pkg-config tao-pegtl-dev \
libeigen3-dev libhdf5-dev libsleef-dev libfmt-dev libdeflate-dev librandom123-dev libboost-dev \
libblosc-dev libfast-float-dev liblz4-dev liblzf-dev libzip-dev libsnappy-dev libzstd-dev \
nlohmann-json3-dev libedit-dev libpng-dev libflatbuffers-dev flatbuffers-compiler libhwy-dev \
libasmjit-dev libunistring-dev libopenblas0-pthread libbz2-dev libtiff-dev libcfitsio-dev \
libcurl4-openssl-dev zlib1g-dev libstb-dev fonts-dejavu-core" ;;
    test)
      wanted="$wanted doctest-dev hdf5-tools bsdutils tmux zsh groff-base libopenmpi-dev \
openmpi-bin iproute2 patchelf"
      if [ "$(uname -m)" = x86_64 ]; then wanted="$wanted qemu-user"; fi ;;
    oracle) wanted="$wanted cdo nco libsixel-bin librsvg2-bin" ;;
    device) wanted="$wanted pocl-opencl-icd ocl-icd-libopencl1" ;;
    lint) wanted="$wanted clang-format shellcheck" ;;
    sanitize) wanted="$wanted clang libclang-rt-dev lld llvm" ;;
    package) wanted="$wanted dpkg-dev file libopenmpi-dev patchelf" ;;
    clean-root) wanted="$wanted debootstrap" ;;
    bench) wanted="$wanted time libopenmpi-dev openmpi-bin" ;;
    *) echo "unknown purpose: $purpose" >&2; exit 2 ;;
  esac
done

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
  echo "This is not a Debian system. Make sure that you have its equivalents of:$wanted"
  exit 0
fi

missing=""
for package in $wanted; do
  dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
    missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=""
if [ "$(id -u)" != 0 ]; then
  as_root=sudo
  if ! command -v sudo >/dev/null; then
    echo "These packages are missing, and there is no sudo. As root: apt-get install$missing" >&2
    exit 1
  fi
fi
echo "Installing missing Debian packages${as_root:+ with sudo}:$missing"
$as_root apt-get update -qq || echo "Some package lists are out of date; trying with what there is."
# shellcheck disable=SC2086  # The list is meant to split.
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
