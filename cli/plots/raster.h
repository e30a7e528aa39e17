#pragma once

#include "cli/plots/drawing.h"

namespace ndc::cli {

/// With smooth lines and text. What falls outside is lost.
Bitmap rasterised(const Drawing& drawing);

/// The bitmap as a PNG file, in base64.
std::string base64_png(const Bitmap& bitmap);

}  // namespace ndc::cli
