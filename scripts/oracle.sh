#!/bin/sh
# Exchanges files with NumPy, h5py, safetensors and xarray. Debian 12 has no NumPy 2, so they come
# from conda-forge, unless PYTHON names an interpreter that has them.
# Usage: oracle.sh BUILD_FOLDER [PYTEST_OPTION...]
set -eu

build=$(realpath "$1")
shift
if [ -z "${PYTHON:-}" ]; then
  PYTHON="$build/oracle-python/bin/python"
  [ -x "$PYTHON" ] || micromamba create -q -y -p "$build/oracle-python" -c conda-forge python=3.12 \
    'numpy>=2' h5py hdf5plugin ml_dtypes netcdf4 pytest safetensors xarray
fi
NDC="$build/ndc" PYTHONDONTWRITEBYTECODE=1 "$PYTHON" -m pytest -q -p no:cacheprovider tests/oracle "$@"
