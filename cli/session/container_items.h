#pragma once

#include "cli/session/netcdf_saving.h"

namespace ndc::cli {

/// What a save into a container writes: a group and all that is in it, or else one item.
std::vector<ValueItem> container_items(const Value& given, const SaveOptions& asked,
                                       const io::Format& format, Destination& destination);

}  // namespace ndc::cli
