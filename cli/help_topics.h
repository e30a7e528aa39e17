#pragma once

#include <array>
#include <string_view>

// Each of these fits a screen of 80 by 24.

namespace ndc::cli {

inline constexpr std::string_view command_summary =
    R"(ndc computes NumPy's expressions on arrays in .npy, HDF5, CSV and other files.

  ndc '2 ** 10'
  ndc 'mean(x, axis=0)' data.npy                    # bare files are x, y and z
  ndc '(a - b) / b' a=new.npy b=ref.h5:/u -o rel.h5:/error
  ndc 'median(x, axis=0)' 'darks/*.npy' -o dark.npy # a glob is a stack
  ndc --each 'max(x)' runs/*.npy --format csv       # a row for each file
  ndc 'x.resample(time="MS").mean()' t.nc -o m.nc   # xarray's methods
  ndc 'show(x[0])' scan.h5:/frames                  # also hist and x.plot()
  ndc -f reduce.ndc scan=scan.h5 threshold=3.5      # a script
  ndc -i scan.h5                                    # the REPL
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
More: ndc help options|language|formats|functions|repl|NAME|WORDS
)";

inline constexpr std::array<std::pair<std::string_view, std::string_view>, 6> topic_pages{{
    {"language", R"(Expressions are Python's, and names are NumPy's, with or without np.
Statements are Python's too. A block is indented after a colon, or in braces.

  a, b = 1, x[0]          a[i] = v          a += v          del a
  def zscore(x, axis=0) = (x - x.mean(axis)) / x.std(axis)
  def clean(x) { x[isnan(x)] = 0; return x }
  for path in glob("runs/*.h5") { print(f"{path}: {max(load(path)):.1f}") }
  while error > 1e-6 { .. }        break        continue
  if a { .. } elif b { .. } else { .. }
  assert all(isfinite(x)), "x has holes"
  try { y = load(path) } except FileNotFoundError { y = {"n": 0} }

Values never alias: b = a; b[0] = 1 leaves a, and any file, as it was.
and, or, not and 0 < x < 1 work element by element.
After an import, as of numpy, xarray, math, glob or os.path, a program gets
Python's own lists, sum, max, round and print. There are no classes or sets.
A file's members are g.name or g["odd name"]; a table's columns are too.
Dimensions can have names, and xarray's methods work on them and on whole files:
  x.sel(time="2001").mean("time")      x.groupby("time.month").max()
SciPy's ndimage, signal, special, stats, spatial and optimize need no import.
A sparse array stays sparse, or declines; asarray(x) gives a plain one.
)"},
    {"repl", R"(Type NumPy's expressions. The last value is _, and Tab completes.

  help(mean)           What a function does
  help("some words")   The functions that have those words in their help
  help("language")     Also "functions" and "options"
  :vars                The variables, with their dtypes and shapes
  :time STATEMENT      Runs it, computes all of its arrays, and says how long
  :explain EXPRESSION  The plan for computing it
  :save FILE.ndc       Writes the statements that worked as a script
  :quit                Leaves, as Ctrl-D does

Ctrl-C cancels a computation or a line. Ctrl-R searches the history.
)"},
    {"formats", R"(Inputs are told by their content, and outputs by their extension.

  .npy .npz .safetensors        Also shards, tables and SciPy's sparse .npz
  .h5 .nc .nxs .h5ad            HDF5, netCDF-4 and classic, NeXus, AnnData
  .zarr                         Zarr 2 and 3; also read from a zip
  .tif .png                     Images; a TIFF's pages are a stack
  .png .svg                     Pictures: help plot, help hist, help show
  .fits .fits.gz                FITS: a.fits:SCI or a.fits:1, its header in attrs
  .csv .tsv                     With a header, a table: x.price, x[x.qty > 3]
  .arrow .mtx                   Arrow tensors, Matrix Market
  .bin .raw                     Raw binary; fromfile(path, dtype) reads it
  .mat                          MATLAB 5; 7.3 is only read
  http:// https:// s3://        Inputs, of which only the needed parts are fetched

FILE:/group/array names a member, as does x.group.array; x.attrs has attributes.
netCDF variables are unpacked, and --raw turns that off. Their fill values, and
empty cells, become NaN: nanmean and its kin leave those out, as does a
reduction over a dimension's name. CF's times are dates.
help load has the options for CSV, and help save those for writing.
)"},
    {"info", R"(ndc info ADDRESS... [-v] [--raw] [--format json]
  Summarises a dataset's dimensions, coordinates and variables, and gives a line
  for any other member. -v and JSON have every member's storage and attributes.
  `ndc FILE` does the same.
)"},
    {"stats", R"(ndc stats ADDRESS... [--raw] [--format json]
  Gives each array's count, min, max, mean and std, and its NaNs and infinities.
  Those are counted apart: min, max, mean and std are of the finite values.
)"},
    {"diff", R"(ndc diff FIRST SECOND [--rtol R] [--atol A] [--ulp N] [--exclude GLOB]
  Compares two files, member by member. The status is 0 if they agree, 1 if they
  differ, and 2 for an error. It is exact unless given a tolerance.
)"},
}};

}  // namespace ndc::cli
