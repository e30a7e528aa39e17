#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/storage/groups/group.h"

namespace ndc::io {

/// What has been saved into a group, by relative path.
struct SavedMembers {
  std::map<std::string, Opener> arrays;
  std::map<std::string, Metadata> groups;
  std::set<std::string> cleared = {};  ///< What the original had there is gone.
};

/// A group as it will be once those saves appear. `original` may be null.
GroupPtr edited_group(std::string address, GroupPtr original, SavedMembers saved);

}  // namespace ndc::io
