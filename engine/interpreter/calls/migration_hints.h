#pragma once

#include "engine/base/error.h"
#include "engine/interpreter/calls/builtin.h"

namespace ndc::interpreter {

/// What to write instead of a name from Python or its libraries that ndc lacks, or else nothing.
std::string_view alternative_to(std::string_view name);

/// Gives the error for an unknown name a hint: what to write instead, a name that means the same,
/// one among `known` that it may be a typo of, or else the functions whose help speaks of it.
void suggest_name(Error& error, std::string_view name, const std::vector<std::string>& known);

/// The same for a keyword that is not among the function's parameters.
void suggest_keyword(Error& error, std::string_view function, std::string_view keyword,
                     const Strings& parameters);

/// The same for a member that a group lacks, which may be an attribute in pandas or astropy.
void suggest_for_member(Error& error, std::string_view name);

/// For a call that has failed, and would have worked in pandas.
void suggest_for_call(Error& error, const Builtin& function, const std::vector<Argument>& given);

/// `table.mean()` and `table.diff()` are NumPy's, where pandas's run down each column.
void warn_of_other_axis_in_pandas(const Builtin& function, const std::vector<Argument>& given);

}  // namespace ndc::interpreter
