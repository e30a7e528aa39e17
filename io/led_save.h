#pragma once

#include "io/item.h"

namespace ndc {

/// Only the first rank runs `save`, and so only it knows the format's business. Whenever that asks
/// an item to compute something, the other ranks join in.
void lead_save(std::vector<Item> items, const std::function<void(std::span<const Item>)>& save);

}  // namespace ndc
