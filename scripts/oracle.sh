#!/bin/sh
# Compares ndc, and exchanges files, with NumPy and the packages below. Debian 12 has no NumPy 2, so
# they come from conda-forge, unless PYTHON names an interpreter that has them.
# Usage: oracle.sh BUILD_FOLDER [PYTEST_OPTION...]
set -eu

build=$(realpath "$1")
shift
if [ -z "${PYTHON:-}" ]; then
  PYTHON="$build/oracle-python/bin/python"
  packages="python=3.12 numpy>=2 anndata h5netcdf h5py hdf5plugin ml_dtypes netcdf4 pyarrow pytest \
safetensors scipy>=1.17 xarray"
  record="$build/oracle-python/packages.txt"
  if [ "$(cat "$record" 2>/dev/null)" != "$packages" ]; then
    rm -rf "$build/oracle-python"
    # shellcheck disable=SC2086  # The list is meant to split.
    micromamba create -q -y -p "$build/oracle-python" -c conda-forge $packages
    echo "$packages" >"$record"
  fi
fi
NDC="$build/ndc" PYTHONDONTWRITEBYTECODE=1 "$PYTHON" -m pytest -q -p no:cacheprovider tests/oracle "$@"
