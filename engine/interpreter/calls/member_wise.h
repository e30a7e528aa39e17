#pragma once

#include "engine/interpreter/calls/builtin.h"

// Functions of groups, which apply member by member.

namespace ndc::interpreter {

/// Whether it is a group or a dict with several arrays, or a dataset that a function gave. Another
/// with a single array stands for that.
bool has_several_arrays(const Value& value);

/// Whether the call is one for call_member_wise().
bool applies_member_wise(const Builtin& function, const std::vector<Argument>& given);

/// Calls the function on the members of each name, and gives a group of the results. They stay
/// lazy, so that a save streams them.
Value call_member_wise(const Builtin& function, const std::vector<Argument>& given);

/// Throws, listing what each lacks, unless the groups have members of the same names.
void require_same_members(const std::vector<GroupPtr>& groups);

/// The attributes of the groups, but for those on which two disagree.
MetadataReader attributes_without_conflicts(const std::vector<GroupPtr>& groups);

}  // namespace ndc::interpreter
