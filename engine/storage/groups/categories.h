#pragma once

#include "engine/storage/groups/group.h"

// Joins of AnnData's categoricals.

namespace ndc {

bool are_text_categoricals(const Metadata& first, const Metadata& second);

/// Widens the encoding in `common` to hold the categorical `added` too. As with pandas'
/// union_categoricals, new categories come last. They are ordered only if both agree on the order.
Metadata with_categories_of(Metadata common, const Metadata& added);

}  // namespace ndc
