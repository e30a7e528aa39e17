#include "io/format.h"

#include <strings.h>

#include <algorithm>
#include <array>

#include "engine/core/error.h"
#include "io/hdf5/hdf5.h"
#include "io/npy/npy.h"

namespace ndc {
namespace {

struct ForeignFormat {
  std::string_view signature;
  std::string_view description;
};

/// Files that people may well take for arrays.
constexpr std::array<ForeignFormat, 8> foreign_formats{{
    {"PK\x03\x04", "a zip archive, such as .npz"},
    {"CDF", "a classic netCDF file (`nccopy -k nc4` converts it)"},
    {"MATLAB 5.0", "a MATLAB 5 file (save it with -v7.3)"},
    {"\x1f\x8b", "a gzip file (unpack it first)"},
    {"\x80\x02", "a Python pickle"},
    {"\x80\x03", "a Python pickle"},
    {"\x80\x04", "a Python pickle"},
    {"\x80\x05", "a Python pickle"},
}};

}  // namespace

std::span<const Format> all_formats() {
  static const std::array<Format, 2> table{{
      {".npy", {".npy"}, "", is_npy, open_npy, edit_npy},
      {"HDF5", {".h5", ".hdf5", ".hdf", ".he5", ".nxs"}, "/data", is_hdf5, open_hdf5, edit_hdf5},
  }};
  return table;
}

const Format* format_by_extension(const std::string& path) {
  const std::string ending = path.substr(std::min(path.rfind('.'), path.size()));
  for (const Format& format : all_formats()) {
    for (const std::string_view extension : format.extensions) {
      if (strcasecmp(ending.c_str(), std::string(extension).c_str()) == 0) return &format;
    }
  }
  return nullptr;
}

const Format& format_by_content(const File& file) {
  if (file.size() == 0) throw Error("{} is empty", file.name());
  std::vector<std::string> names;
  for (const Format& format : all_formats()) {
    if (format.recognises(file)) return format;
    names.emplace_back(format.name);
  }
  for (const auto& [signature, description] : foreign_formats) {
    if (file.has_at(0, signature)) {
      throw Error("{} is {}, which ndc does not read", file.name(), description);
    }
  }
  throw Error("{} is not a {} file: it does not begin like one", file.name(),
              joined(names, " or "));
}

}  // namespace ndc
