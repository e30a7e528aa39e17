#pragma once

#include "engine/storage/groups/group.h"

// The attributes by which, under the CF conventions, a variable names others in its group that
// describe it and are no data.

namespace ndc {

struct Reference {
  enum class Kind : std::uint8_t { coordinate, bounds, grid_mapping };

  Kind kind;
  std::string name;
};

std::vector<Reference> references_in(const Metadata& metadata);

/// `rename` gives each a new name, or "" to drop it.
Metadata with_references_renamed(Metadata metadata,
                                 const std::function<std::string(const std::string&)>& rename);

}  // namespace ndc
