#include "engine/storage/groups/pixel_grid.h"

#include "engine/base/text.h"
#include "engine/storage/groups/fits_wcs.h"
#include "engine/storage/groups/tiff_grid.h"

namespace ndc {

Metadata on_pixel_grid(Metadata metadata, const std::optional<GridView>& view) {
  AttributeEditor attributes(std::move(metadata));
  follow_wcs(attributes, view);
  follow_tiff_grid(attributes, view);
  attributes.drop([](const std::string& name) {
    return is_among(name, "DATASEC BIASSEC TRIMSEC CCDSEC DETSEC");
  });
  return attributes.result();
}

bool have_same_pixel_grid(const Metadata& first, const Metadata& second) {
  const auto agrees = [&](const std::string& name) {
    return !(is_georeferencing_tag(name) || is_wcs_keyword(name)) ||
           agree_on_attribute(first, second, name);
  };
  return std::ranges::all_of(attribute_names(first), agrees) &&
         std::ranges::all_of(attribute_names(second), agrees);
}

}  // namespace ndc
