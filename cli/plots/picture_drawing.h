#pragma once

#include "cli/plots/drawing.h"
#include "engine/interpreter/values/picture.h"

namespace ndc::cli {

/// The pixels that a picture's data may take, and the size of its text. The defaults are for files.
struct Room {
  Index width = 1024;
  Index height = 1024;
  Index em = 16;
};

/// The picture with its axes and labels.
Drawing picture_drawing(const Picture& picture, const Room& room = {});

/// An image alone, with a pixel for each element unless it is very large.
Bitmap bare_image(const Picture& picture);

}  // namespace ndc::cli
