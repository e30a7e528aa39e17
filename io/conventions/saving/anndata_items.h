#pragma once

#include "io/conventions/item_encoding.h"

namespace ndc::io {

/// Whether AnnData can store elements in that way.
bool anndata_stores(const ElementEncoding& elements);

/// The items with the attributes that anndata reads, and those that complete the file: its `obs`
/// and `var`, and the order of their columns. Throws if the file would not be a whole AnnData
/// object. `before` is what it holds now, less what the save clears.
std::vector<Item> for_anndata(const GroupPtr& before, std::vector<Item> items, bool appends);

}  // namespace ndc::io
