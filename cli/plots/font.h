#pragma once

#include <functional>
#include <string>

#include "engine/base/text.h"

// DejaVu Sans, which is compiled in. A size is the height of the em, in pixels.

namespace ndc::cli {

Index text_width(std::string_view text, Index size);

/// The text's lines, broken to fit the width, at spaces where it has them. After four it is cut.
std::vector<std::string> wrapped_lines(std::string_view text, Index size, Index width);

/// Gives each pixel that the text touches, from the start of its baseline, and how much of it is
/// covered, up to 255. A character that the font lacks is a box.
void render_text(std::string_view text, Index size,
                 const std::function<void(Index x, Index y, int coverage)>& paint);

}  // namespace ndc::cli
