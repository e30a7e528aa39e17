#pragma once

#include "io/formats/fits/library.h"

namespace ndc::io::fits {

inline constexpr std::string_view primary_name = "PRIMARY";

/// What finds an HDU besides its number.
struct HduName {
  std::string name;   ///< Its EXTNAME, which may be empty.
  Index version = 0;  ///< Its EXTVER, or 0 if it has none.

  /// Reads `SCI` or `SCI,2`.
  static HduName parse(const std::string& text);
};

std::vector<HduName> names_of(const std::vector<Hdu>& hdus);

/// By number, or as astropy finds it: the first with that name in any case, and any version given.
std::optional<std::size_t> find_hdu(std::span<const HduName> names, const std::string& wanted);

/// A file that cfitsio can open: this one, or a spill file with its bytes unpacked or downloaded.
FilePtr as_plain_file(const FilePtr& file);

}  // namespace ndc::io::fits
