#pragma once

#include "io/formats/fits/hdu_names.h"
#include "io/formats/writing.h"

namespace ndc::io::fits {

/// The bytes of an HDU, in pieces. Zeros pad it to a whole block.
using HduBytes = std::vector<FilePtr>;

struct HduPlace {
  HduName name;
  bool is_primary;
  std::string address;
  std::optional<Compression> compression;  ///< For an image in an extension.
};

/// Makes an HDU of an image, a table, or for a group its attributes alone. The data goes to the end
/// of `scratch`.
HduBytes write_hdu(Item item, const HduPlace& place, const FilePtr& scratch);

}  // namespace ndc::io::fits
