#pragma once

#include "engine/storage/file.h"

namespace ndc::io {

/// Gives a new file the owner, mode, ACL and extended attributes of another, as far as this user
/// may. It never lets in anyone whom the original keeps out.
void copy_permissions(const File& original, const File& copy);

}  // namespace ndc::io
