#pragma once

#include "io/formats/json.h"
#include "io/formats/tiff/pages.h"
#include "io/formats/tiff/tags.h"

// How pages make up arrays with more axes: by the descriptions of ImageJ, OME and tifffile, or else
// by being alike.

namespace ndc::io::tiff {

struct Series {
  std::vector<Page> pages;
  Shape shape;
  std::string axes;                  ///< A letter for each axis.
  Json attributes = Json::object();  ///< From the description.
  bool is_reduced = false;
};

/// At least one.
std::vector<Series> find_series(const File& file, const std::vector<Page>& pages);

/// Whether ndc or another program has put that in the description to give the shape.
bool is_shape_description(const std::string& text);

}  // namespace ndc::io::tiff
