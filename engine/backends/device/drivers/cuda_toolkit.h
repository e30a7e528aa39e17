#pragma once

#include <string>

#include "engine/backends/device/drivers/vendor_library.h"

namespace ndc::device {

/// A library of the CUDA toolkit, such as "nvrtc", in the newest major version that is at most
/// `major`. It may be where the system looks, under CUDA_PATH or CONDA_PREFIX, or in
/// /usr/local/cuda.
VendorLibrary toolkit_library(std::string_view name, int major);

/// Like "13.0".
std::string nvrtc_version(const VendorLibrary& nvrtc);

/// Whether it can compile for a compute capability such as 90.
bool nvrtc_supports(const VendorLibrary& nvrtc, int capability);

/// Machine code for such a capability. It needs no GPU.
std::string compile_with_nvrtc(const VendorLibrary& nvrtc, const std::string& source,
                               int capability);

}  // namespace ndc::device
