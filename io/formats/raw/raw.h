#pragma once

#include "engine/storage/file_dtype.h"
#include "io/formats/format.h"

namespace ndc::io {

/// The numbers from `offset` on: `count` of them, or all. Throws if the file is too short, or ends
/// within one.
SourcePtr open_raw(const std::string& path, const FileDType& encoding, Index offset,
                   std::optional<Index> count, const IoScheduler& scheduler);

void write_raw(const Replacement& replacement, const Item& item, const StoreOptions& options);

}  // namespace ndc::io
