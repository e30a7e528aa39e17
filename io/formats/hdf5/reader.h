#pragma once

#include "engine/storage/groups/group.h"
#include "io/formats/hdf5/dataset.h"
#include "io/formats/hdf5/open_file.h"

namespace ndc::io::hdf5 {

/// Any group, without conventions if the options are `raw`. One that is sparse or a categorical is
/// an array. The Lock must be held.
Member open_group(const ObjectPtr& group, const std::string& address, const ReadOptions& options);

/// The group that holds a dataset. Null if it was reached from another file.
GroupPtr group_of(const Dataset& dataset, bool decodes_times);

}  // namespace ndc::io::hdf5
