#pragma once

#include "io/conventions/item_encoding.h"

namespace ndc::io {

bool is_anndata_root(const Metadata& group);

/// Whether AnnData can store elements in that way.
bool anndata_stores(const ElementEncoding& elements);

/// The items with the attributes that anndata reads, and those that complete the file: its `obs`
/// and `var`, and the order of their columns. Throws if the file would not be a whole AnnData
/// object. `before` is what it holds now, and the save first removes what is at the `cleared`
/// paths.
std::vector<Item> for_anndata(const GroupPtr& before, const Strings& cleared,
                              std::vector<Item> items, bool appends);

}  // namespace ndc::io
