#pragma once

#include "io/conventions/cf.h"
#include "io/formats/hdf5/dataset.h"

// How a dataset is stored. The Lock must be held.

namespace ndc::io::hdf5 {

bool is_netcdf_variable(const Dataset& dataset);

/// The native bytes of the number that the dataset's creator chose for what is not written, or "".
std::string own_fill(const Dataset& dataset);

Prefill prefill_of(const Dataset& dataset);

/// As it is stored, before any convention applies.
Encoding encoding_of(const Dataset& dataset);

}  // namespace ndc::io::hdf5
