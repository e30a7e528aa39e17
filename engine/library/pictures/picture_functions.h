#pragma once

#include "engine/interpreter/values/value.h"

namespace ndc::library {

/// What `data.plot()` gives.
PicturePtr picture_of(const Value& data);

/// What `show(array)` gives.
PicturePtr image_of(const NodePtr& array);

}  // namespace ndc::library
