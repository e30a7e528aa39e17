#pragma once

#include "engine/interpreter/calls/builtin.h"
#include "engine/interpreter/values/picture.h"

namespace ndc::library {

/// The picture with the options of a call, under matplotlib's and xarray's names. Those that the
/// function lacks count as not given. Throws if they contradict each other or the data.
PicturePtr with_picture_options(Picture picture, const Arguments& given);

}  // namespace ndc::library
