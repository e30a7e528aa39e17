#pragma once

#include <map>
#include <string>

#include "engine/core/group.h"

namespace ndc {

/// What has been saved into a group, by relative path.
struct SavedMembers {
  std::map<std::string, Opener> arrays;
  std::map<std::string, GroupPtr> groups;  ///< Their attributes, which may be null.
};

/// A group as it will be once those saves appear. `original` may be null.
GroupPtr edited_group(std::string address, GroupPtr original, SavedMembers saved);

}  // namespace ndc
