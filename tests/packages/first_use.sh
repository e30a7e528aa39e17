#!/bin/sh
# Checks that the ndc on the path finds each library that is named, and works with it.
# Usage: first_use.sh LIBRARY...
set -eu

cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT

for library in "$@"; do
  case $library in
    libsleef) program='sum(cosh(zeros(99)))' expected=99.0 ;;
    liblzf) program='save("a.h5", ones(99), compress="lzf"); sum(load("a.h5"))' expected=99.0 ;;
    libzip) program='save("a.npz", ones(99)); sum(load("a.npz"))' expected=99.0 ;;
    libtiff) program='save("a.tif", ones((9, 11)), compress="gzip"); sum(load("a.tif"))' expected=99.0 ;;
    libcfitsio) program='save("a.fits", ones((9, 11))); sum(load("a.fits"))' expected=99.0 ;;
    libunistring) program='"é".upper()' expected=É ;;
    libopenblas) program='sum(linalg.eigvalsh(eye(99)))' expected=99.0 ;;
    ndc-special) program='special.jv(0, 0.0)' expected=1.0 ;;
    ndc-sort) program='sort(-arange(1e5))[0]' expected=-99999.0 ;;
    # libcurl refuses this URL without a connection.
    libcurl) program='load("http://[/a.npy")' expected='' ;;
    *) echo "unknown library: $library" >&2; exit 2 ;;
  esac
  result=$(LD_DEBUG=files ndc "$program" 2>loaded.txt) || true
  if [ "$result" != "$expected" ] || ! grep "calling init: .*/${library}[.-]" loaded.txt; then
    echo "$library: $program gave '$result'" >&2
    grep -v '^ *[0-9]*:' loaded.txt >&2
    exit 1
  fi
done
