#pragma once

#include "parser/syntax/tree.h"

namespace ndc {

/// Warns where a program changes a value that it then drops, and in Python the change would show
/// elsewhere: a function's argument, a loop's item, or a list inside a comprehension.
void warn_of_lost_changes(const Syntax& node);

}  // namespace ndc
