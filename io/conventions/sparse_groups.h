#pragma once

#include "io/conventions/convention.h"
#include "io/conventions/item_encoding.h"

// Groups that hold one sparse matrix, as AnnData and MATLAB write them.

namespace ndc::io {

bool is_sparse_group(const AttributeReader& group);

/// `parts` is the same group, read raw.
SourcePtr open_sparse_group(const AttributeReader& group, const GroupPtr& parts);

/// The group, with its attributes, that stores a sparse item as AnnData does.
GroupPtr sparse_group_parts(const Item& item, const std::string& address);

}  // namespace ndc::io
