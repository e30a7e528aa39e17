#pragma once

#include "engine/interpreter/values/value.h"

// `g.data` gives the same array for as long as that is in use, as a variable would, so its uses
// share reads and passes. A loop keeps it in use: the work that is spent on `g.data[i]` adds up,
// until it is materialised instead of being decompressed for every step.

namespace ndc::interpreter {

/// A direct member of a file's group.
std::optional<Value> cached_member(const GroupPtr& group, const std::string& name);

/// The array that a group stands for.
Value cached_only_array(const GroupPtr& group);

/// For the end of a loop, and for a save in place, which changes what a group holds.
void clear_member_cache();

}  // namespace ndc::interpreter
