#pragma once

#include "io/conventions/item_encoding.h"

// Saving what categoricals.h reads.

namespace ndc::io {

/// Whether the item is a categorical or nullable array, or a part of one that is still a column.
bool has_categorical_parts(const Item& item);

/// Whether the item is text with missing values. It reads the text.
bool has_missing_text(const Item& item);

/// Plain text with missing values becomes strings with a mask. Throws unless it has one dimension.
Item nullable_if_missing(Item item);

/// The members of the group that stores the item. Null if it is to be stored as a plain array.
GroupPtr categorical_parts(const Item& item);

}  // namespace ndc::io
