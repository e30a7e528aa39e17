#pragma once

#include "engine/storage/groups/group.h"
#include "io/formats/hdf5/open_file.h"

namespace ndc::io::hdf5 {

/// Any group, without conventions if `raw`. One that is sparse or a categorical is an array. The
/// Lock must be held.
Member open_group(const ObjectPtr& group, const std::string& address, bool raw);

}  // namespace ndc::io::hdf5
