#pragma once

#include "cli/plots/drawing.h"

namespace ndc::cli {

/// An SVG document, in ASCII. Text stays text, and an image is embedded as PNG.
std::string svg_document(const Drawing& drawing);

}  // namespace ndc::cli
