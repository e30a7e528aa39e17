#pragma once

#include "cli/options.h"
#include "engine/interpreter/values/picture.h"

namespace ndc::cli {

/// Lines that fit the terminal, with no newline after the last.
std::string picture_text(const Picture& picture, const Terminal& terminal);

}  // namespace ndc::cli
