#pragma once

#include "io/formats/format.h"

// Matrix Market. Its coordinate format is a sparse matrix, and its array format a plain one.

namespace ndc::io {

inline constexpr std::string_view mtx_banner = "%%MatrixMarket";

bool is_mtx(const File& file);

/// A sparse matrix's entries are parsed when they are first needed.
Member open_mtx(const FilePtr& file, const ReadOptions& options);

void write_mtx(const Replacement& replacement, const Item& item, const StoreOptions& options);

}  // namespace ndc::io
