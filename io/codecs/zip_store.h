#pragma once

#include "io/store/object_store.h"
#include "io/store/zip.h"

namespace ndc::io {

/// The entries of a zip archive whose names begin with `folder`, which is empty or ends in a slash.
ObjectStorePtr zip_store(const FilePtr& file, std::shared_ptr<zip::Archive> archive,
                         const std::string& folder);

}  // namespace ndc::io
