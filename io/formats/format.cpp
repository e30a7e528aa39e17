#include "io/formats/format.h"

#include <algorithm>
#include <array>

#include "io/conventions/saving/anndata_items.h"
#include "io/conventions/saving/netcdf_types.h"
#include "io/formats/arrow/arrow.h"
#include "io/formats/csv/csv.h"
#include "io/formats/hdf5/hdf5.h"
#include "io/formats/mtx/mtx.h"
#include "io/formats/npy/npy.h"
#include "io/formats/npz/npz.h"
#include "io/formats/png/picture_file.h"
#include "io/formats/raw/raw.h"
#include "io/formats/safetensors/safetensors.h"

namespace ndc::io {
namespace {

struct ForeignFormat {
  std::string_view signature;
  std::string_view description;
  std::string_view advice;
  std::string_view extensions = {};  ///< Those that identify it too, with spaces between them.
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
    {"\x80\x02", pickle, no_pickles, ".pkl .pickle"},
    {"\x80\x03", pickle, no_pickles},
    {"\x80\x04", pickle, no_pickles},
    {"\x80\x05", pickle, no_pickles},
});

Error unread(const ForeignFormat& foreign, const std::string& name) {
  return Error("{} is {}, which ndc does not read", name, foreign.description)
      .hint("{}", foreign.advice);
}

std::string extension_of(const std::string& path) {
  return lower_case(path.substr(std::min(path.rfind('.'), path.size())));
}

const Format* format_listing(const std::string& path, std::vector<std::string_view> Format::*list) {
  for (const Format& format : all_formats()) {
    for (const std::string_view extension : format.*list) {
      if (lower_case(path).ends_with(extension)) return &format;
    }
  }
  return nullptr;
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
       .read_stream = read_npy_stream,
       .write = write_npy,
       .append = append_to_npy},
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
       .stores = safetensors_stores,
       .holds_ml_floats = true,
       .times = TimeStorage::refused},
      {.name = "sharded safetensors",
       .extensions = {".safetensors.index.json"},
       .recognises = is_shard_index,
       .open = open_shards,
       .edit = edit_shards,
       .stores = safetensors_stores,
       .holds_ml_floats = true,
       .times = TimeStorage::refused,
       .has_shards = true},
      {.name = "HDF5",
       .extensions = {".h5", ".hdf5", ".hdf", ".he5", ".nxs"},
       .input_extensions = {".mat"},
       .recognises = is_hdf5,
       .open = open_hdf5,
       .edit = edit_hdf5,
       .while_edited_elsewhere = while_hdf5_edited_elsewhere,
       .stores = hdf5_stores,
       .codecs = "gzip zstd lzf",
       .has_chunks = true,
       .holds_sparse = true,
       .holds_links = true,
       .holds_ml_floats = true,
       .holds_calendars = true,
       .needs_path = true,
       .is_costly_to_keep_open = true},
      {.name = "netCDF-4",
       .extensions = {".nc", ".nc4"},
       .edit = edit_hdf5,
       .while_edited_elsewhere = while_hdf5_edited_elsewhere,
       .stores = netcdf_stores,
       .codecs = "gzip zstd",
       .has_chunks = true,
       .holds_sparse = true,
       .holds_calendars = true,
       .data_model = DataModel::netcdf},
      {.name = "AnnData",
       .extensions = {".h5ad"},
       .edit = edit_hdf5,
       .while_edited_elsewhere = while_hdf5_edited_elsewhere,
       .stores = anndata_stores,
       .array_member = "X",
       .codecs = "gzip zstd lzf",
       .has_chunks = true,
       .holds_sparse = true,
       .times = TimeStorage::as_text,
       .data_model = DataModel::anndata},
      {.name = "Arrow tensor",
       .extensions = {".arrow"},
       .recognises = is_arrow,
       .open = open_arrow,
       .write = write_arrow,
       .times = TimeStorage::refused},
      {.name = "Matrix Market",
       .extensions = {".mtx"},
       .recognises = is_mtx,
       .open = open_mtx,
       .write = write_mtx,
       .holds_sparse = true,
       .times = TimeStorage::refused},
      {.name = "CSV",
       .extensions = {".csv"},
       .recognises = is_csv,
       .open = open_csv,
       .write = write_csv,
       .append = append_to_csv,
       .is_text = true,
       .holds_calendars = true},
      {.name = "TSV",
       .extensions = {".tsv"},
       .write = write_tsv,
       .append = append_to_tsv,
       .is_text = true,
       .holds_calendars = true},
      {.name = "raw binary",
       .extensions = {".bin", ".raw"},
       .write = write_raw,
       .holds_ml_floats = true,
       .is_headerless = true},
      {.name = "PNG", .extensions = {".png"}, .write = write_png, .holds_as_pixels = is_png_image},
  });
  return table;
}

const Format& default_text_format() {
  return *std::ranges::find_if(all_formats(), &Format::is_text);
}

const Format* format_by_extension(const std::string& path) {
  return format_listing(path, &Format::extensions);
}

const Format& format_by_content(const File& file) {
  const std::string& name = file.name();
  if (file.size() == 0) throw Error("{} is empty", name);
  if (const Format* format = recognised(file, false)) return *format;
  const Format* named = format_by_extension(name);
  const bool is_headerless = named != nullptr && named->is_headerless;
  for (const ForeignFormat& foreign : foreign_formats) {
    if (!is_headerless && file.has_at(0, foreign.signature)) throw unread(foreign, name);
  }
  const std::string ending = extension_of(name);
  for (const ForeignFormat& foreign : foreign_formats) {
    if (!ending.empty() && is_among(ending, foreign.extensions)) throw unread(foreign, name);
  }
  if (named == nullptr) named = format_listing(name, &Format::input_extensions);
  if (named != nullptr && !named->is_text && !is_headerless) {
    throw Error("{} is not in {} format: it does not begin like it", name, named->name);
  }
  if (const Format* format = is_headerless ? nullptr : recognised(file, true)) return *format;
  if (named != nullptr && named->is_text) {
    throw Error("{} is not UTF-8 text: it holds zero bytes", name)
        .hint("if it is text, name its encoding: load('{}', encoding='utf-16le')", name);
  }
  throw Error("{} is in no format that ndc can tell from its content", name)
      .hint("raw binary has no dtype or shape; read it with fromfile('{}', DTYPE)", name);
}

}  // namespace ndc::io
