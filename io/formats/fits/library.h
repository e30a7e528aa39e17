#pragma once

#include "engine/storage/file.h"
#include "engine/storage/groups/group.h"

// Headers and compressed tiles through cfitsio, which is loaded on first use. It is never given a
// name from the user or a file, only that of an open descriptor, so its extended file names and
// URLs cannot be reached.

namespace ndc::io::fits {

inline constexpr Index block_bytes = 2880;
inline constexpr std::size_t card_bytes = 80;
inline constexpr Index most_axes_or_columns = 999;

struct Hdu {
  enum class Kind : std::uint8_t { image, compressed_image, binary_table, ascii_table };

  Kind kind = Kind::image;
  int number = 0;
  Index start = 0;
  Index data_start = 0;
  Index end = 0;
  Metadata header = {};  ///< The keywords are its attributes.

  /// Set if the header cannot be read. The HDU then stands for the rest of the file.
  std::string problem = {};

  std::string text(const std::string& keyword) const;
  std::optional<long double> number_at(const std::string& keyword) const;

  /// Throws if it is no whole number from 0 up, or is missing and there is no default.
  Index count(const std::string& keyword, std::optional<Index> otherwise = {}) const;
};

/// The file must have a descriptor.
std::vector<Hdu> read_hdus(const FilePtr& file);

/// The numbers of a tile-compressed image, without BZERO and BSCALE.
SourcePtr open_tiles(const FilePtr& file, const Hdu& hdu, const ArrayType& type,
                     const std::string& address);

/// One card, for a value as FITS spells it. Throws if that cannot be.
std::string make_card(const std::string& keyword, const std::string& value,
                      const std::string& comment = {});

}  // namespace ndc::io::fits
