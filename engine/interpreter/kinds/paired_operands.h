#pragma once

#include "engine/interpreter/calls/array_kind.h"

namespace ndc::interpreter {

/// The result of the call once its Role::paired operands, as of `@` or `corrcoef`, are matched by
/// their coordinates. Nothing if none has to be reordered.
std::optional<Value> with_paired_operands_matched(const Request& request);

}  // namespace ndc::interpreter
