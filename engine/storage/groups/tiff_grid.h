#pragma once

#include "engine/storage/groups/attribute_editor.h"
#include "engine/storage/groups/pixel_grid.h"

// The attributes of a TIFF image that depend on where its pixels lie.

namespace ndc {

bool is_georeferencing_tag(std::string_view name);

/// Makes them true of the view, or drops them.
void follow_tiff_grid(AttributeEditor& attributes, const std::optional<GridView>& view);

}  // namespace ndc
