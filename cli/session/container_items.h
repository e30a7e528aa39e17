#pragma once

#include "cli/session/variable_items.h"

namespace ndc::cli {

/// What a save into a container writes: a group and all that is in it, or else one item.
std::vector<ValueItem> container_items(const Value& given, const SaveOptions& options,
                                       const io::Format& format, const Destination& destination);

}  // namespace ndc::cli
