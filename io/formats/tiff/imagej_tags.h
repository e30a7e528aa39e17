#pragma once

#include "io/formats/json.h"
#include "io/formats/tiff/tags.h"

namespace ndc::io::tiff {

// ImageJ keeps an image's notes, the labels of its slices, and its channels' display ranges and
// colours in two tags of its own. They are the attributes Info, Labels, Ranges and LUTs.

/// With `has_more`, says whether the tags also hold something else, such as a selection.
Json imagej_attributes(const Tags& tags, bool* has_more = nullptr);

void add_imagej_tags(const Json& attributes, Tags& tags);

}  // namespace ndc::io::tiff
