#pragma once

#include "engine/base/error.h"
#include "engine/storage/groups/encoding.h"
#include "engine/storage/groups/item.h"

namespace ndc::io {

/// An item that copies a stored array or text, with its metadata.
Item item_copying(const Member& member, std::string path);

/// The item with the numbers that its element encoding stores, if it has one.
Item encoded(Item item);

/// The item with that encoding in place of its own.
Item with_element_encoding(Item item, ElementEncoding elements);

/// The item with plain elements of another dtype, which `encode` makes of its own.
Item recoded_as(Item item, DType dtype, decltype(ElementEncoding::encode) encode);

/// The item's times in the step of `time`, as elements of `dtype`: that one, or int64. Writing
/// throws if it would change a time.
Item recoded_times(Item item, DType time, DType dtype, const std::string& address);

}  // namespace ndc::io
