#pragma once

#include "io/formats/fits/library.h"

namespace ndc::io::fits {

/// The image or the table of an HDU, as astropy reads it, or a group without members if it has no
/// data.
Member open_hdu(const FilePtr& file, const Hdu& hdu, const std::string& address, bool raw);

bool has_data(const Hdu& hdu);

/// Whether a keyword describes how an HDU of that kind is stored, and so is written anew.
bool is_structural(const std::string& keyword, Hdu::Kind kind);

/// FITS has uint8 and signed integers. BZERO shifts the others into those by so much.
long double sign_offset(DType dtype);

/// The integer dtype of the same size and the other sign.
DType with_other_sign(DType dtype);

/// Shifts integers between those two, either way.
void flip_signs(std::byte* numbers, Index count, DType dtype);

}  // namespace ndc::io::fits
