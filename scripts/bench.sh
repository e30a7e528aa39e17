#!/bin/sh
# Runs one of the benchmarks in tests/bench. Usage: bench.sh BUILD_FOLDER NAME [ARGUMENT...]
set -eu

build=$(realpath "$1")
name=$2
shift 2
python=$(scripts/conda-python.sh "$build/bench-python" bottleneck dask-core flox h5py imagecodecs \
  ml_dtypes netcdf4 numba numbagg numexpr pyarrow-core safetensors scipy tensorstore tifffile xarray \
  'zarr>=3')
# Where these are set they pin OpenBLAS to a kernel, which may be a slow one and flatter ndc.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
PYTHONDONTWRITEBYTECODE=1 "$python" "tests/bench/$name.py" "$build/ndc" "$@"
