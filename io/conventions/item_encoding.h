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

}  // namespace ndc::io
