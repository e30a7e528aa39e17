#pragma once

#include <array>
#include <string_view>

// Each of these fits a screen of 80 by 24.

namespace ndc::cli {

inline constexpr std::string_view command_summary =
    R"(ndc computes as NumPy does, on .npy, HDF5, netCDF, Zarr, TIFF, CSV and more.

  ndc '2 ** 10'; ndc 'mean(x, axis=0)' data.npy     # bare files are x, y and z
  ndc '(a - b) / b' a=new.npy b=ref.h5:/u -o rel.h5:/error
  ndc 'median(x, axis=0)' 'darks/*.fits' -o d.fits  # a glob is a stack
  ndc --each 'max(x)' runs/*.npy --format csv       # a row for each file
  ndc 'x.resample(time="MS").mean()' t.nc -o m.nc   # xarray's methods
  ndc 'ndimage.median_filter(x, 3)' a.tif -o b.tif  # SciPy's functions
  ndc 'show(x[0])' scan.h5:/frames                  # also hist and x.plot()
  ndc -f reduce.ndc scan=scan.h5 threshold=3.5      # a script; -i is the REPL
  ndc info scan.h5; ndc stats scan.h5; ndc diff ref.h5 new.h5

Usage: ndc PROGRAM [[NAME=]FILE[:MEMBER] | NAME=NUMBER]... [OPTION]...
  Run    -f SCRIPT  -i  --each  --set NAME=TEXT  --raw  -j N  --memory SIZE
         --scratch FOLDER  --device gpu  --mpi
  Save   -o ADDRESS  --dtype T  --casting RULE  --compress CODEC  --chunks A,B
         -n  --append  --replace  --in-place  --shard-size SIZE
         --shards A,B  --zarr-format 2
  Print  --format pretty|text|csv|json  --precision N  --strict  -q
  Look   -v  --check  --explain  --profile  --version
  diff   --rtol R  --atol A  --ulp N  --ignore-dtype  --attrs  --exclude GLOB
More: ndc help options|language|formats|functions|NAME|WORDS
      ndc help manual    lists the tutorial, the guides and the other topics
)";

struct HelpTopic {
  std::string_view name;
  std::string_view synonyms;  ///< In lower case, with commas between them. None is a function.
  std::string_view text;
};

inline constexpr auto topic_pages = std::to_array<HelpTopic>({
    {"manual", "tutorial,guide,guides,docs,topics,examples",
     R"(The manual is in share/doc/ndc under the prefix where ndc is installed, and in
the source tree. Start with the tutorial, and then take the guide for your task.

  docs/tutorial.md             The first steps
  docs/guides/climate.md       netCDF files, labels and time
  docs/guides/imaging.md       Images and stacks
  docs/guides/checkpoints.md   Model weights
  docs/guides/tables.md        CSV files and other tables
  docs/guides/ci.md            Checking results in scripts and CI
  README.md                    Lists the reference pages
  examples/                    Whole jobs that you can run

ndc help TOPIC gives a summary of:
  options  language  formats  functions  repl  info  stats  diff  environment
  datasets  scipy  dtypes  pictures  checkpoints  gpu  cluster
ndc help NAME explains a function, and ndc help WORDS searches them all.
)"},
    {"language",
     "def,for,while,if,elif,else,return,break,continue,assert,del,lambda,import,try,except,"
     "finally,raise,with,pass,python",
     R"(Expressions are Python's, and names are NumPy's, with or without np.
Statements are Python's too. A block is indented after a colon, or in braces.

  a, b = 1, x[0]          a[i] = v          a += v          del a
  def zscore(x, axis=0) = (x - x.mean(axis)) / x.std(axis)
  def clean(x) { x[isnan(x)] = 0; return x }        f = lambda v: v ** 2
  for path in glob("runs/*.h5") { print(f"{path}: {max(load(path)):.1f}") }
  while error > 1e-6 { .. }        break        continue
  if a { .. } elif b { .. } else { .. }
  assert all(isfinite(x)), "x has holes"            raise ValueError("why")
  try { y = load(path) } except FileNotFoundError { y = {"n": 0} }

Values never alias: b = a; b[0] = 1 leaves a, and any file, as it was.
and, or, not and 0 < x < 1 work element by element.
After an import, as of numpy, xarray, scipy, math, glob or os.path, a program
gets Python's own lists, sum, max, round and print. It has no classes or sets.
A file's members are g.name or g["odd name"]; a table's columns are too.
Dimensions can have names, and xarray's methods work on them: help datasets.
SciPy's everyday functions need no import: help scipy.
Operations that would make a sparse array dense are errors; use asarray(x).
More: docs/language.md
)"},
    {"repl", "", R"(Type NumPy's expressions. The last value is _, and Tab completes.

  help(mean)           What a function does
  help("some words")   The functions that have those words in their help
  help("language")     Also "functions", "options", and "manual" for the rest
  :vars                The variables, with their dtypes and shapes
  :time STATEMENT      Runs it, computes all of its arrays, and says how long
  :explain EXPRESSION  The plan for computing it
  :save FILE.ndc       Writes the statements that worked as a script
  :quit                Leaves, as Ctrl-D does

Ctrl-C cancels a computation or a line. Ctrl-R searches the history.
)"},
    {"formats",
     "files,missing values,npy,npz,hdf5,h5,netcdf,nc,nexus,anndata,h5ad,csv,tsv,mat,matlab,arrow,"
     "mtx,zarr,tiff,tif,fits,png,url,urls,http,https,s3",
     R"(Inputs are recognised by their content, and outputs by their extension.

  .npy .npz                   Also tables and SciPy's sparse .npz
  .safetensors                Sharded as .safetensors.index.json
  .h5 .hdf5 .hdf .he5 .nxs    HDF5 and NeXus
  .nc .nc4 .h5ad              netCDF-4 and classic netCDF; AnnData
  .zarr                       Zarr 2 and 3; also read from a zip
  .tif .tiff .png             Images; a TIFF's pages are a stack
  .png .svg                   Pictures: help pictures
  .fits .fit .fts             FITS: a.fits:SCI or a.fits:1, its header in attrs
  .fits.gz .fits.fz           The same, gzipped or tile-compressed
  .csv .tsv                   With a header, a table: x.price, x[x.qty > 3]
  .arrow .mtx .mat            Arrow tensors; Matrix Market; MATLAB 5 (reads 7.3)
  .bin .raw                   Raw binary; fromfile(path, dtype) reads it
  http:// https:// s3://      Inputs only; ndc fetches the parts that it needs

FILE:/group/array names a member, as does x.group.array; x.attrs has attributes.
netCDF variables are unpacked and CF times become dates, unless --raw is given.
Fill values and empty cells become NaN. nanmean and the other nan functions
leave those out, as does a reduction over a dimension's name.
A copy keeps its dtype, packing and compression, unless options say otherwise.
help load has the options for CSV, and help save those for writing.
More: docs/formats.md, docs/files.md, docs/csv.md
)"},
    {"datasets", "xarray,cdo,nco,climate",
     R"(xarray's methods work on netCDF and Zarr files, and on any array with named
dimensions. On a whole file they apply to each variable.

  x.sel(time="2001", lat=slice(-30, 30))      x.isel(time=0)
  x.sel(lat=48.1, method="nearest")           x.interp(lat=[10, 20])
  x.mean("time")                              x.tas.weighted(w).mean("lat")
  x.resample(time="MS").mean()                x.groupby("time.month").max()
  x.rolling(time=5, center=True).mean()       x.coarsen(lon=2).mean()
  x.where(x.tas > 273).fillna(0)              x.time.dt.season
  open_mfdataset("tas_*.nc")                  x.to_table()
  save("a.nc", x, encoding=dict(tas=dict(zlib=True)))      x.to_zarr("a.zarr")

A reduction over a dimension's name skips NaN; one over a number does not.
Operands are matched by their coordinates. asarray(y) pairs by position instead.
help NAME explains each method, and help functions lists them.
More: docs/guides/climate.md, docs/datasets.md
)"},
    {"scipy", "science,astropy",
     R"(SciPy's everyday functions are built in, and need no import.

  ndimage.    Filters, morphology, labels, measurements, zoom and rotate
  signal.     Filter design, filtering, convolution, resampling, spectra, peaks
  special.    Special functions, and softmax
  stats.      Descriptive statistics, tests and the normal distribution
  spatial.    distance.cdist and distance.pdist
  optimize.   Curve fitting, least squares and roots
  scipy.      Parts of linalg and sparse
  sigma_clip  astropy's, with NaN for what it clips

With the dot, as in ndc help stats., help lists a module's functions.
More: docs/guides/imaging.md, docs/science.md
)"},
    {"dtypes", "float8,ml_dtypes",
     R"(float32(x) and x.astype(float32) convert an array. --dtype casts what -o saves.

  bool  int8 int16 int32 int64  uint8 uint16 uint32 uint64
  float16 float32 float64  complex64 complex128
  bfloat16 float8_e4m3fn float8_e5m2      As in ml_dtypes
  "datetime64[s]" "timedelta64[h]"        Dates and durations: help dates
  str                                     Text of any length: help strings

iinfo and finfo give a dtype's limits, and x.view(dtype) reinterprets the bytes.
More: docs/dtypes.md
)"},
    {"pictures", "svg,matplotlib,plotting",
     R"(A picture is drawn in the terminal, or saved with -o NAME.png or -o NAME.svg.

  plot(y), plot(x, y)    Lines or dots
  hist(x, bins)          A histogram
  show(image)            An image, with a colour bar
  x.plot()               As in xarray: a line, a map or a histogram, with labels

All take title, xlabel, ylabel, xscale and yscale. Images also take cmap, norm,
origin, vmin and vmax. help plot, help hist and help show have the rest.
NDC_GRAPHICS=auto|kitty|sixel|none chooses between pixels and characters.
More: docs/pictures.md
)"},
    {"checkpoints", "checkpoint,safetensors",
     R"(On a file of several arrays, operators and reductions apply to each member.

  ndc '(a + b) / 2' a=one.safetensors b=two.safetensors -o soup.safetensors
  ndc 'mean(x, 0)' 'ck*.safetensors' -o mean.safetensors --shard-size 5G
  ndc x model.safetensors.index.json --dtype bfloat16 -o small.safetensors
  ndc diff one.safetensors two.safetensors

An index opens all its shards. --dtype bfloat16 casts only the floats.
More: docs/guides/checkpoints.md
)"},
    {"gpu", "cuda,opencl",
     R"(--device runs element-wise work, reductions and matrix products on a GPU.

  --device gpu           The best device that there is
  --device cuda[:N]      Needs NVIDIA's driver and NVRTC
  --device opencl[:N]    Needs an OpenCL 1.2 driver
  ndc --version          Lists the devices

It pays where there is much arithmetic for each byte, and not for one cheap pass
over a file. --explain says where each stage runs. NDC_DEVICE sets a default.
More: docs/gpu.md
)"},
    {"cluster", "slurm,mpirun,srun",
     R"(With --mpi, the ranks that mpirun or srun starts run one program between them.

  mpirun -n 64 ndc --mpi 'x - mean(x, axis=0)' big.h5:/data -o z.npy

All ranks must see the inputs, the output's folder and --scratch under the same
paths. -j and --memory are for each rank.
More: docs/cluster.md
)"},
    {"environment",
     "env,ndc_device,ndc_device_memory,ndc_dump_kernels,ndc_graphics,ndc_isa,ndc_jit",
     R"(ndc reads these variables. man ndc has the full list.

  TMPDIR               Where data spills, unless --scratch is given
  NO_COLOR             Turns colours off
  NDC_GRAPHICS         auto, kitty, sixel or none: how a terminal gets pictures
  NDC_DEVICE           The default for --device
  NDC_DEVICE_MEMORY    The most of a device's memory to use, as in 4G
  NDC_DUMP_KERNELS     A folder for the source of each GPU kernel
  NDC_ISA              baseline, avx2 or avx512: the instruction set
  NDC_JIT              never, auto or always: when loops are compiled
  AWS_PROFILE, AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and others    For s3://
  SSL_CERT_FILE        The certificates to trust for https://
  HDF5_PLUGIN_PATH, HDF5_USE_FILE_LOCKING and others             As in HDF5
)"},
    {"info", "", R"(ndc info ADDRESS... [-v] [--raw] [--format json]
  Summarises a dataset's dimensions, coordinates and variables, and gives a line
  for any other member. -v and JSON have every member's storage and attributes.
  `ndc FILE` does the same.
)"},
    {"stats", "", R"(ndc stats ADDRESS... [--raw] [--format json]
  Gives each array's count, min, max, mean and std, and its NaNs and infinities.
  Those are counted apart: min, max, mean and std are of the finite values.
  For SciPy's module of this name, see help scipy.stats.
)"},
    {"diff", "", R"(ndc diff FIRST SECOND [--rtol R] [--atol A] [--ulp N] [--exclude GLOB]
                      [--ignore-dtype] [--attrs] [--raw] [--format json]
  Compares two files, member by member. The status is 0 if they agree, 1 if they
  differ, and 2 for an error. It is exact unless given a tolerance. Coordinates,
  units, calendar and the stored dtype count too; --attrs adds all attributes.
  --ignore-dtype compares only the values where the dtypes differ. --exclude
  leaves out the members that match, and with --attrs the attributes.
)"},
});

}  // namespace ndc::cli
