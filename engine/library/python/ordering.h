#pragma once

#include "engine/interpreter/calls/builtin.h"

// Python's order of items, for `sorted`, `min` and `max`.

namespace ndc::library {

/// By the arguments `key` and `reverse`. Equal items keep their order.
std::vector<Value> in_order(std::vector<Value> items, const Arguments& given);

/// The first of the greatest items for `>`, or of the least for `<`, by the argument `key`. Nothing
/// if there are none.
std::optional<Value> first_extreme(const Items& items, std::string_view beats,
                                   const Arguments& given);

}  // namespace ndc::library
