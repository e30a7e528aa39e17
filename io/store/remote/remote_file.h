#pragma once

#include "io/store/object_store.h"

namespace ndc::io {

/// The object at a URL, whose ranges are fetched as they are read. A read throws if the object has
/// changed. From a server that knows no ranges it is downloaded to a spill file. Null after a 404.
FilePtr find_remote_file(const std::string& url);

/// The objects below a URL.
ObjectStorePtr remote_store(const std::string& url);

}  // namespace ndc::io
