#pragma once

#include "io/formats/zarr/array_spec.h"

namespace ndc::io::zarr {

/// The numbers, text or table of the array at `path`, as they are stored. A read throws if the
/// array has been replaced since `node` was read, since its chunks would then be another's.
Member open_chunks(const ObjectStorePtr& store, const std::string& path, const Node& node,
                   const ArraySpec& spec, const std::string& address);

}  // namespace ndc::io::zarr
