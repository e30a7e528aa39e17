#pragma once

#include "engine/interpreter/calls/array_kind.h"

namespace ndc {

/// For a function that pairs its operands by position, such as `@` or `corrcoef`: the result of the
/// call once they are matched by their coordinates. Nothing if none has to be reordered.
std::optional<Value> with_paired_operands_matched(const Request& request);

}  // namespace ndc
