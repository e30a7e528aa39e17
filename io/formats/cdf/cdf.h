#pragma once

#include "io/formats/cdf/header.h"
#include "io/formats/format.h"

namespace ndc::io {

bool is_classic_netcdf(const File& file);
Member open_classic_netcdf(const FilePtr& file, const ReadOptions& options);

/// The original must be a classic file. Its version stays.
std::unique_ptr<Edit> edit_classic_netcdf(Replacement& replacement);

namespace cdf {

GroupPtr open_contents(Contents contents, const std::string& file, const ReadOptions& options);

/// Whether the variable is an array of characters whose last dimension has no other use, and so
/// runs along strings.
bool holds_strings(const Contents& contents, const Variable& variable);

/// Writes a whole file.
void write_contents(const Contents& contents, const File& empty);

}  // namespace cdf
}  // namespace ndc::io
