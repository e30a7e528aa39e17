#pragma once

#include "parser/tree.h"

namespace ndc::cli {

/// Whether the program, or a script that it includes, may call `save` to append. Where that cannot
/// be told before it runs, it may.
bool may_append(const parser::Syntax& program, bool is_the_default);

}  // namespace ndc::cli
