#pragma once

#include "io/conventions/convention.h"

// What the attributes of a variable make of its numbers, under the CF conventions and netCDF's.

namespace ndc::io {

/// What a format knows of the elements of an array that were never written.
struct Prefill {
  std::string fill;  ///< The native bytes of the number that they hold, or "" if none was chosen.
  bool is_netcdf_variable;
};

/// Nothing unless the attributes say that the numbers are times. If those cannot be decoded, this
/// is decode_cf(), with a warning when they are read.
std::optional<Decoded> decode_if_times(const AttributeReader& attributes, const Member& stored,
                                       const Prefill& prefill);

/// Unpacks numbers as xarray does, and masks those that netCDF4-python does.
Decoded decode_cf(const AttributeReader& attributes, const Member& stored, const Prefill& prefill);

/// Extends numbers or text to a larger shape with fill values, as netCDF shows a variable that is
/// shorter than its unlimited dimension.
Member padded_with_fill(const Member& stored, const Shape& shape, const Prefill& prefill,
                        const std::string& address);

}  // namespace ndc::io
