#pragma once

#include "engine/interpreter/values/picture.h"

namespace ndc::cli {

/// uint8 rows by columns by red, green and blue: the picture with its axes and scale.
NodePtr picture_pixels(const Picture& picture);

/// The same for an image alone, with a pixel for each element unless it is very large.
NodePtr bare_pixels(const Picture& picture);

}  // namespace ndc::cli
