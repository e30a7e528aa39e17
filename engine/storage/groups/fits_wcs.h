#pragma once

#include "engine/storage/groups/attribute_editor.h"
#include "engine/storage/groups/pixel_grid.h"

// The world coordinate system (WCS) of a FITS header.

namespace ndc {

bool is_wcs_keyword(std::string_view name);

/// Makes a WCS true of the view, or drops it.
void follow_wcs(AttributeEditor& attributes, const std::optional<GridView>& view);

}  // namespace ndc
