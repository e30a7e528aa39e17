#include "io/formats/format.h"

#include <algorithm>
#include <array>

#include "io/conventions/saving/anndata_items.h"
#include "io/conventions/saving/netcdf_types.h"
#include "io/formats/arrow/arrow.h"
#include "io/formats/cdf/cdf.h"
#include "io/formats/csv/csv.h"
#include "io/formats/fits/fits.h"
#include "io/formats/foreign.h"
#include "io/formats/hdf5/hdf5.h"
#include "io/formats/matlab/matlab5.h"
#include "io/formats/mtx/mtx.h"
#include "io/formats/npy/npy.h"
#include "io/formats/npz/npz.h"
#include "io/formats/png/picture_file.h"
#include "io/formats/raw/raw.h"
#include "io/formats/safetensors/safetensors.h"
#include "io/formats/tiff/tiff.h"
#include "io/formats/zarr/zarr.h"
#include "io/store/remote/url.h"
#include "io/store/replacement.h"

namespace ndc::io {
namespace {

/// A classic file stays one. A new file is netCDF-4.
std::unique_ptr<Edit> edit_netcdf(const Format& format, Replacement& replacement,
                                  const StoreOptions& options) {
  const bool is_classic = replacement.original() && is_classic_netcdf(*replacement.original());
  return is_classic ? edit_classic_netcdf(replacement) : edit_hdf5(format, replacement, options);
}

const Format* recognised(const File& file, bool as_text) {
  for (const Format& format : all_formats()) {
    if (format.is_text == as_text && format.recognises != nullptr && format.recognises(file))
      return &format;
  }
  return nullptr;
}

}  // namespace

bool has_rows(const ArrayType& type, const ArrayType& row) {
  return type.dtype == row.dtype && !type.shape.empty() &&
         std::ranges::equal(std::span(type.shape).subspan(1), row.shape);
}

Appender appender_of_numbers(const ArrayType& type,
                             const std::function<bool(const Replacement&, const ArrayType& row,
                                                      Index bytes)>& copy_original) {
  const ArrayType row{type.dtype, Shape(type.shape.begin() + 1, type.shape.end())};
  return {[row](const Item& rows) {
            if (!rows.numbers) return false;
            const ArrayType& given = rows.numbers->type;
            return (given.dtype == row.dtype && given.shape == row.shape) || has_rows(given, row);
          },
          [](const Item& rows, const EmitBytes& emit) { emit_numbers(rows.numbers.value(), emit); },
          [=](const Replacement& next, Index bytes) { return copy_original(next, row, bytes); }};
}

std::span<const Format> all_formats() {
  static const std::array table = std::to_array<Format>({
      {.name = ".npy",
       .extensions = {".npy"},
       .recognises = is_npy,
       .open = open_npy,
       .read_stream = read_npy_stream,
       .write = write_npy,
       .append = append_to_npy},
      {.name = "Zarr",
       .extensions = {".zarr"},
       .recognises = is_zipped_zarr,
       .open = open_zipped_zarr,
       .open_draft = open_zarr_draft,
       .edit = edit_zarr,
       .stores = zarr_stores,
       .array_member = "",
       .codecs = "zstd gzip",
       .has_chunks = true,
       .holds_sparse = true,
       .holds_calendars = true,
       .holds_attributes = true,
       .data_model = DataModel::netcdf},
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
      {.name = "classic netCDF",
       .extensions = {},
       .recognises = is_classic_netcdf,
       .open = open_classic_netcdf},
      {.name = "TIFF",
       .extensions = {".tif", ".tiff"},
       .recognises = is_tiff,
       .open = open_tiff,
       .write = write_tiff,
       .append = append_to_tiff,
       .codecs = "gzip zstd",
       .times = TimeStorage::refused,
       .holds_attributes = true},
      {.name = "FITS",
       .extensions = {".fits", ".fit", ".fts", ".fits.gz", ".fits.fz"},
       .recognises = is_fits,
       .open = open_fits,
       .edit = edit_fits,
       .stores = fits_stores,
       .array_member = "PRIMARY",
       .codecs = "gzip",
       .times = TimeStorage::refused,
       .holds_attributes = true,
       .is_costly_to_keep_open = true},
      {.name = "MATLAB 5",
       .extensions = {".mat"},
       .recognises = is_matlab5,
       .open = open_matlab5,
       .edit = edit_matlab5,
       .codecs = "gzip",
       .holds_sparse = true,
       .times = TimeStorage::refused},
      {.name = "PNG",
       .extensions = {".png"},
       .recognises = is_png,
       .open = open_png,
       .write = write_png,
       .holds_as_pixels = is_png_image},
      // The caller draws it, and gives the text as an array of bytes.
      {.name = "SVG",
       .extensions = {".svg"},
       .write = write_raw,
       .holds_as_pixels = [](const ArrayType&) { return false; }},
      {.name = "HDF5",
       .extensions = {".h5", ".hdf5", ".hdf", ".he5", ".nxs"},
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
       .holds_attributes = true,
       .needs_path = true,
       .is_costly_to_keep_open = true},
      {.name = "netCDF-4",
       .extensions = {".nc", ".nc4"},
       .edit = edit_netcdf,
       .while_edited_elsewhere = while_hdf5_edited_elsewhere,
       .stores = netcdf_stores,
       .codecs = "gzip zstd",
       .has_chunks = true,
       .holds_sparse = true,
       .holds_calendars = true,
       .holds_attributes = true,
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
  });
  return table;
}

const Format& default_text_format() {
  return *std::ranges::find_if(all_formats(), &Format::is_text);
}

const Format* format_by_extension(const std::string& path) {
  const std::string name = lower_case(is_url(path) ? without_query(path) : path);
  for (const Format& format : all_formats()) {
    if (std::ranges::any_of(format.extensions,
                            [&](std::string_view ending) { return name.ends_with(ending); }))
      return &format;
  }
  return nullptr;
}

const Format& format_by_content(const File& file) {
  const std::string& name = file.name();
  if (file.size() == 0) throw Error("{} is empty", name);
  if (const Format* format = recognised(file, false)) return *format;
  const Format* named = format_by_extension(name);
  const bool is_headerless = named != nullptr && named->is_headerless;
  if (!is_headerless) refuse_foreign_format(file, named != nullptr && named->is_text);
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
