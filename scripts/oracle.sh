#!/bin/sh
# Compares ndc, and exchanges files, with NumPy and the packages below.
# Usage: oracle.sh BUILD_FOLDER [PYTEST_OPTION...]
set -eu

build=$(realpath "$1")
shift
python=$(scripts/conda-python.sh "$build/oracle-python" anndata astropy bottleneck h5netcdf h5py \
  hdf5plugin imagecodecs matplotlib-base minio-server ml_dtypes netcdf4 pillow pyarrow pytables \
  pytest pytest-xdist safetensors 'scipy>=1.17' tifffile xarray 'zarr>=3')
NDC="$build/ndc" PYTHONDONTWRITEBYTECODE=1 "$python" -m pytest -q -n auto -p no:cacheprovider tests/oracle "$@"
