#include "io/formats/foreign.h"

#include <algorithm>

#include "engine/base/error.h"
#include "io/formats/json.h"
#include "io/store/remote/url.h"

namespace ndc::io {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view description;
  std::string_view advice;
  std::vector<std::pair<std::size_t, std::string_view>> signatures;  ///< Each at its offset.
  std::string_view extensions = {};  ///< Those that identify it too, with spaces between them.
  bool (*has_start)(std::string_view) = nullptr;
};

/// After the letters, the eighth byte has the edition. A bulletin's heading may come first.
bool begins_as_grib(std::string_view start) {
  const std::size_t found = start.substr(0, 100).find("GRIB");
  return found != start.npos && found + 7 < start.size() &&
         (start[found + 7] == 1 || start[found + 7] == 2);
}

std::string_view without_lead(std::string_view start) {
  if (start.starts_with(byte_order_mark)) start.remove_prefix(byte_order_mark.size());
  return trimmed(start, " \t\r\n");
}

/// Whether it is an object or a list that is valid for as long as it goes, or whose first line is.
bool begins_as_json(std::string_view start) {
  start = without_lead(start);
  if (!start.starts_with('{') && !start.starts_with('[')) return false;
  if (Json::accept(start.substr(0, start.find('\n')))) return true;
  std::string valid(start);
  // Python writes these for numbers that JSON lacks.
  for (const std::string_view word : {"NaN"sv, "Infinity"sv}) {
    for (std::size_t found = 0; (found = valid.find(word, found)) != valid.npos;)
      valid.replace(found, word.size(), word.size(), '1');
  }
  try {
    return !Json::parse(valid).is_null();
  } catch (const Json::parse_error& failure) {
    return failure.byte >= valid.size();
  } catch (const Json::exception&) {
    return true;  // A number is out of range.
  }
}

bool begins_as_html(std::string_view start) {
  const std::string text = lower_case(without_lead(start).substr(0, 20));
  return text.starts_with("<!doctype html") || text.starts_with("<html");
}

const std::vector<ForeignFormat>& foreign_formats() {
  constexpr std::string_view to_arrays = "convert it to .npy, HDF5 or Zarr";
  static const std::vector<ForeignFormat> table{
      {"a Parquet file",
       "save the table as CSV, or its columns as HDF5 or Zarr",
       {{0, "PAR1\x15"}},
       ".parquet .pq"},
      {"a GRIB file",
       "convert it: cdo -f nc4 copy FILE NEW.nc",
       {},
       ".grib .grib1 .grib2 .grb .grb2",
       begins_as_grib},
      {"an MRC file",
       "convert it to TIFF, .npy, HDF5 or Zarr",
       {{208, "MAP DA\0"sv}, {208, "MAP DD\0"sv}, {208, "MAP \x11\x11"}},
       ".mrc .mrcs .mrc.gz .ccp4"},
      {"a NIfTI file",
       to_arrays,
       {{344, "n+1\0"sv}, {344, "ni1\0"sv}, {4, "n+2\0"sv}, {4, "ni2\0"sv}},
       ".nii .nii.gz"},
      {"an HDF4 file", "convert it with h4toh5", {{0, "\x0e\x03\x13\x01"}}},
      {"a JPEG picture", "convert it to PNG or TIFF", {{0, "\xff\xd8\xff"}}},
      {"an SVG drawing",
       "convert it to PNG, or name the data that it shows",
       {{0, "<svg "}},
       ".svg"},
      {"a gzip file",
       "unpack it first, or pipe it in: zcat FILE | ndc PROGRAM -",
       {{0, "\x1f\x8b"}}},
      {"a bzip2, xz, zstd or compress file",
       "unpack it first",
       {{0, "\x1f\x9d"},
        {4, "1AY&SY"},
        {0,
         "\xfd"
         "7zXZ"},
        {0, "\x28\xb5\x2f\xfd"}}},
      {"an Office document", "save the sheet as CSV", {{0, "\xd0\xcf\x11\xe0"}}},
      {"a Git LFS pointer", "fetch the data with git lfs pull", {{0, "version https://git-lfs"}}},
      {"a Python pickle",
       "loading one can run any code; if you trust it, save its arrays from Python with "
       "numpy.savez",
       {{0, "\x80\x02"}, {0, "\x80\x03"}, {0, "\x80\x04"}, {0, "\x80\x05"}},
       ".pkl .pickle"},
      {"a web page",
       "name the data itself, and not the page that links to it",
       {},
       "",
       begins_as_html},
      {"JSON",
       "save the data as CSV or .npy; of a Zarr store, name the folder",
       {},
       ".json .jsonl .ndjson .geojson",
       begins_as_json},
  };
  return table;
}

}  // namespace

void refuse_foreign_format(const File& file, bool is_named_as_text) {
  const std::string start = file.bytes_at(0, 4 * kibibyte);
  const std::string name =
      lower_case(is_url(file.name()) ? without_query(file.name()) : file.name());
  for (const auto& [description, advice, signatures, extensions, has_start] : foreign_formats()) {
    const auto is_there = [&](const auto& signature) {
      return signature.first < start.size() &&
             start.compare(signature.first, signature.second.size(), signature.second) == 0;
    };
    // A header such as `[1]` is valid JSON too.
    const bool may_be_table = is_named_as_text && has_start == begins_as_json &&
                              start.find('{') == start.npos &&
                              !without_lead(start).starts_with("[[");
    if (std::ranges::any_of(signatures, is_there) ||
        (has_start != nullptr && !may_be_table && has_start(start)) ||
        std::ranges::any_of(split_text(extensions),
                            [&](std::string_view ending) { return name.ends_with(ending); }))
      throw Error("{} is {}, which ndc does not read", file.name(), description).hint("{}", advice);
  }
}

}  // namespace ndc::io
