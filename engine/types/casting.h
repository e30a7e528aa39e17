#pragma once

#include <string_view>

#include "engine/types/dtype.h"

namespace ndc {

/// NumPy's rules, from the strictest. Byte order is no part of a dtype here, so `equiv` is `no`.
enum class Casting : std::uint8_t { no, equiv, safe, same_kind, unsafe };

Casting parse_casting(std::string_view name);

bool can_cast(DType from, DType to, Casting rule = Casting::safe);

/// Throws, naming both dtypes and the rule, unless can_cast().
void require_cast(DType from, DType to, Casting rule);

/// The smallest dtype that both cast to safely. Text beside dates is read as dates. Throws if there
/// is none, and also for text beside numbers, which NumPy would spell.
DType promote(DType left, DType right);

}  // namespace ndc
