#pragma once

#include "engine/storage/groups/group.h"

// What `diff` compares besides elements: all that says what they mean.

namespace ndc::cli {

struct MeaningDifference {
  const char* kind;  ///< "attribute" or "coordinates".
  std::string name;  ///< Of the attribute or the dimension.
  std::string message;
};

/// "int16" for packed numbers, "F8_E8M0"; otherwise kind_name().
std::string stored_kind_name(const Member& member);

/// Those in `units` and `calendar`, or with `all` in any attribute. Without it, one that only one
/// side has is none, since many formats hold no attributes.
std::vector<MeaningDifference> attribute_differences(const Member& first, const Member& second,
                                                     bool all);

/// Of two arrays of one shape, along the axes for which both have coordinates. `agree` is asked
/// about those that are not the same, and may find them near enough or compared elsewhere.
std::vector<MeaningDifference> coordinate_differences(
    const Source& first, const Source& second,
    const std::function<bool(const Member&, const Member&)>& agree);

}  // namespace ndc::cli
