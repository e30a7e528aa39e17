#pragma once

#include "engine/base/error.h"

namespace ndc::interpreter {

/// What to write instead of a name from Python or its libraries that ndc lacks, or else nothing. A
/// keyword ends in `=`.
std::string_view alternative_to(std::string_view name);

/// Gives the error for an unknown name a hint: what to write instead, a name that means the same,
/// one among `known` that it may be a typo of, or else the functions whose help speaks of it.
void suggest_name(Error& error, std::string_view name, const std::vector<std::string>& known);

}  // namespace ndc::interpreter
