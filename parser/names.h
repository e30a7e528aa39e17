#pragma once

#include <functional>
#include <set>

#include "parser/tree.h"

namespace ndc::parser {

using Names = std::set<std::string_view, std::less<>>;

/// The variables that a block, or a function, gives values of its own. Changing a part of one, as
/// `a[i] = v` does, is not that.
Names names_bound_in(const Syntax& scope);

/// The variables that the target of an assignment or a loop binds, as `a, (b, *c)` does.
Names names_in_target(const Syntax& target);

/// Visits each name that the program reads and never binds.
void for_each_free_name(const Syntax& program, const std::function<void(const Syntax&)>& visit);

}  // namespace ndc::parser
