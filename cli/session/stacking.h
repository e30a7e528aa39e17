#pragma once

#include "engine/interpreter/values/value.h"
#include "io/glob.h"

namespace ndc::cli {

/// The arrays that a pattern matched, lazily, along a new first axis. Dtypes are promoted. An Error
/// names the first whose shape or columns differ.
Value stack_of(const std::vector<io::Match>& matches, const std::string& pattern,
               const io::Files& files, const io::ReadOptions& options);

}  // namespace ndc::cli
