#pragma once

#include "engine/interpreter/values/value.h"
#include "io/glob.h"

namespace ndc {

/// The arrays that a pattern matched, lazily, along a new first axis. Dtypes are promoted. An Error
/// names the first whose shape or columns differ.
Value stack_of(const std::vector<Match>& matches, const std::string& pattern, const Files& files,
               const ReadOptions& options);

}  // namespace ndc
