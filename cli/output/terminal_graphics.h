#pragma once

#include "cli/options.h"
#include "engine/interpreter/values/picture.h"

namespace ndc::cli {

/// The picture in the graphics of the terminal that is standard output, with no newline after it.
/// Nothing if that has none, or is too small.
std::optional<std::string> picture_graphics(const Picture& picture, const Terminal& terminal);

}  // namespace ndc::cli
