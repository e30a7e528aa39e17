#pragma once

#include "engine/interpreter/calls/builtin.h"
#include "parser/tree.h"

namespace ndc::interpreter {

// Help for what users of NumPy, pandas and xarray type, where ndc differs.

/// What to write instead of a name that ndc lacks, or of a keyword such as `dim=`. Otherwise empty.
std::string_view alternative_to(std::string_view name);

/// Warns if a method's call works, but most likely means what it does elsewhere. `later` are the
/// steps after the call.
void warn_of_other_meaning(std::string_view method, const std::vector<Argument>& arguments,
                           std::span<const Syntax> later);

}  // namespace ndc::interpreter
