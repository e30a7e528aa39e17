#pragma once

#include "cli/output/value_item.h"

namespace ndc::cli {

/// What a save into a container writes: a group and all that is in it, or else one item.
std::vector<ValueItem> container_items(const Value& value, const SaveOptions& options,
                                       const io::Format& format, bool names_member);

}  // namespace ndc::cli
