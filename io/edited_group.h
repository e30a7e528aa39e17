#pragma once

#include <map>
#include <string>

#include "engine/core/group.h"

namespace ndc {

/// A group as it will be once arrays have been saved into it. `saved` is keyed by relative paths
/// without a leading slash, and `original` may be null.
GroupPtr edited_group(std::string address, GroupPtr original,
                      std::map<std::string, SourcePtr> saved);

}  // namespace ndc
