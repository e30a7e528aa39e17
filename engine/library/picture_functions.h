#pragma once

#include "engine/interpreter/values/value.h"

namespace ndc::library {

/// A plot of a 1-D array, and otherwise an image.
PicturePtr picture_of(const NodePtr& array);

}  // namespace ndc::library
