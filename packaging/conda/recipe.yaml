# The recipe for rattler-build. `make conda` runs it, through scripts/conda.sh.
package:
  name: ndc
  version: ${{ env.get("NDC_VERSION") }}

source:
  - path: ../..
  # asmjit, PEGTL, Random123 and stb are compiled in, and are taken from Debian's packages.
  - path: ${{ env.get("NDC_BUNDLED") }}
    target_directory: bundled
    use_gitignore: false

build:
  number: 0
  script: build.sh

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - ninja
    - pkg-config
  # ndc loads several of these on first use, so rattler-build wrongly warns that they are unused.
  host:
    - blosc
    - bzip2
    - cfitsio
    - eigen
    - fast_float
    - flatbuffers
    - fmt
    - font-ttf-dejavu
    - hdf5 2.* nompi_*
    - libboost-headers
    - libcurl
    - libdeflate
    - libedit
    - libhwy
    - liblzf
    - libopenblas * *pthreads*
    - libpng
    - libtiff
    - libunistring
    - libzip
    - lz4-c
    - nlohmann_json
    - sleef
    - zlib
    - zstd
  ignore_run_exports:
    # Only their headers are used.
    from_package: [flatbuffers, fmt]

tests:
  - script: $PREFIX/share/doc/ndc/examples/demo.sh $PREFIX/bin/ndc

about:
  summary: A command-line calculator for arrays in files
  description: >
    ndc evaluates NumPy's expressions on .npy, HDF5, netCDF, Zarr and other files of any size, on
    every core and within a memory budget.
  license: MIT
  license_file:
    - LICENSE
    - bundled/usr/share/doc/
