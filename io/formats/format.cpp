#include "io/formats/format.h"

#include <algorithm>
#include <array>

#include "io/formats/arrow/arrow.h"
#include "io/formats/csv/csv.h"
#include "io/formats/hdf5/hdf5.h"
#include "io/formats/mtx/mtx.h"
#include "io/formats/npy/npy.h"
#include "io/formats/npz/npz.h"
#include "io/formats/png/picture_file.h"
#include "io/formats/raw/raw.h"
#include "io/formats/safetensors/safetensors.h"

namespace ndc {
namespace {

struct ForeignFormat {
  std::string_view signature;
  std::string_view description;
  std::string_view advice;
};

constexpr std::string_view classic_netcdf = "a classic netCDF file";
constexpr std::string_view to_netcdf4 = "convert it to netCDF-4: nccopy -k nc4 OLD.nc NEW.nc";
constexpr std::string_view pickle = "a Python pickle";
constexpr std::string_view no_pickles =
    "loading one can run any code; if you trust it, save its arrays from Python with numpy.savez";

/// Files that people may well take for arrays.
constexpr std::array foreign_formats = std::to_array<ForeignFormat>({
    {"CDF\x01", classic_netcdf, to_netcdf4},
    {"CDF\x02", classic_netcdf, to_netcdf4},
    {"CDF\x05", classic_netcdf, to_netcdf4},
    {"MATLAB 5.0", "a MATLAB 5 file", "convert it: load it in MATLAB, and save it with -v7.3"},
    {"\x0e\x03\x13\x01", "an HDF4 file", "convert it with h4toh5"},
    {"\x1f\x8b", "a gzip file", "unpack it first, or pipe it in: zcat FILE | ndc PROGRAM -"},
    {"\xd0\xcf\x11\xe0", "an Office document", "save the sheet as CSV"},
    {"\x89PNG", "a PNG picture", "convert it to .npy or HDF5"},
    {"SIMPLE  =", "a FITS file", "convert it to .npy or HDF5"},
    {"version https://git-lfs", "a Git LFS pointer", "fetch the data with git lfs pull"},
    {"\x80\x02", pickle, no_pickles},
    {"\x80\x03", pickle, no_pickles},
    {"\x80\x04", pickle, no_pickles},
    {"\x80\x05", pickle, no_pickles},
});

std::string extension_of(const std::string& path) {
  return lower_case(path.substr(std::min(path.rfind('.'), path.size())));
}

const Format* recognised(const File& file, bool as_text) {
  for (const Format& format : all_formats()) {
    if (format.is_text == as_text && format.recognises != nullptr && format.recognises(file))
      return &format;
  }
  return nullptr;
}

}  // namespace

std::span<const Format> all_formats() {
  static const std::array table = std::to_array<Format>({
      {.name = ".npy",
       .extensions = {".npy"},
       .recognises = is_npy,
       .open = open_npy,
       .write = write_npy},
      {.name = ".npz",
       .extensions = {".npz"},
       .recognises = is_npz,
       .open = open_npz,
       .edit = edit_npz,
       .codecs = "gzip",
       .holds_sparse = true},
      {.name = "safetensors",
       .extensions = {".safetensors"},
       .recognises = is_safetensors,
       .open = open_safetensors,
       .edit = edit_safetensors,
       .stores = safetensors_stores},
      {.name = "HDF5",
       .extensions = {".h5", ".hdf5", ".hdf", ".he5", ".nxs"},
       .recognises = is_hdf5,
       .open = open_hdf5,
       .edit = edit_hdf5,
       .stores = hdf5_stores,
       .codecs = "gzip zstd lzf",
       .has_chunks = true,
       .holds_sparse = true,
       .holds_links = true},
      {.name = "netCDF-4",
       .extensions = {".nc", ".nc4"},
       .edit = edit_hdf5,
       .stores = netcdf_stores,
       .codecs = "gzip zstd",
       .has_chunks = true,
       .holds_sparse = true},
      {.name = "AnnData",
       .extensions = {".h5ad"},
       .edit = edit_anndata,
       .stores = anndata_stores,
       .array_member = "X",
       .codecs = "gzip zstd lzf",
       .has_chunks = true,
       .holds_sparse = true},
      {.name = "Arrow tensor",
       .extensions = {".arrow"},
       .recognises = is_arrow,
       .open = open_arrow,
       .write = write_arrow},
      {.name = "Matrix Market",
       .extensions = {".mtx"},
       .recognises = is_mtx,
       .open = open_mtx,
       .write = write_mtx,
       .holds_sparse = true},
      {.name = "CSV",
       .extensions = {".csv"},
       .recognises = is_csv,
       .open = open_csv,
       .write = write_csv,
       .is_text = true},
      {.name = "TSV", .extensions = {".tsv"}, .write = write_tsv, .is_text = true},
      {.name = "raw binary", .extensions = {".bin", ".raw"}, .write = write_raw},
      {.name = "PNG", .extensions = {".png"}, .write = write_png, .is_picture = true},
  });
  return table;
}

const Format* format_by_extension(const std::string& path) {
  const std::string ending = extension_of(path);
  for (const Format& format : all_formats()) {
    if (std::count(format.extensions.begin(), format.extensions.end(), ending) > 0) return &format;
  }
  return nullptr;
}

const Format& format_by_content(const File& file) {
  const std::string& name = file.name();
  if (file.size() == 0) throw Error("{} is empty", name);
  if (const Format* format = recognised(file, false)) return *format;
  const Format* named = format_by_extension(name);
  const bool may_be_raw = named != nullptr && named->write == write_raw;
  for (const auto& [signature, description, advice] : foreign_formats) {
    if (may_be_raw || !file.has_at(0, signature)) continue;
    throw Error("{} is {}, which ndc does not read", name, description).hint("{}", advice);
  }
  const std::string ending = extension_of(name);
  if (ending == ".pkl" || ending == ".pickle") {
    throw Error("{} is {}, which ndc does not read", name, pickle).hint("{}", no_pickles);
  }
  if (ending == ".mat") named = format_by_extension(".h5");
  if (named != nullptr && !named->is_text && !may_be_raw) {
    throw Error("{} is not in {} format: it does not begin like it", name, named->name);
  }
  if (const Format* format = may_be_raw ? nullptr : recognised(file, true)) return *format;
  if (named != nullptr && named->is_text) {
    throw Error("{} is not UTF-8 text: it holds zero bytes", name)
        .hint("if it is text, name its encoding: load('{}', encoding='utf-16le')", name);
  }
  throw Error("{} is in no format that ndc can tell from its content", name)
      .hint("raw binary has no dtype or shape; read it with fromfile('{}', DTYPE)", name);
}

}  // namespace ndc
