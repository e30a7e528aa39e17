#pragma once

#include "engine/storage/groups/group.h"

// Joins of AnnData's columns of text. Text has no missing value of its own, so only the encoding
// of the result can keep those of its parts.

namespace ndc {

/// Whether both are categoricals of text, or both are strings with a mask.
bool are_alike_text_columns(const Metadata& first, const Metadata& second);

/// Widens the encoding in `common` to hold the column `added` too. As with pandas'
/// union_categoricals, new categories come last. They are ordered only if both agree on the order.
Metadata with_text_column(Metadata common, const Metadata& added);

/// For a join of unlike columns, whose `common` metadata has no encoding. If either has missing
/// values, it becomes strings with a mask. A null in its `text_parts` stands for plain text.
Metadata with_missing_text(Metadata common, const Metadata& first, const Metadata& second);

}  // namespace ndc
