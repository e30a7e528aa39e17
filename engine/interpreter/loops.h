#pragma once

#include <functional>

#include "engine/interpreter/scope.h"

namespace ndc::interpreter {

/// Runs `step` with `target` bound to each item of `iterable`, until it gives false.
void loop_over(const Syntax& target, const Syntax& iterable, Scope& scope,
               const std::function<bool()>& step);

/// Runs `step` until it gives false.
void loop_until_false(const std::function<bool()>& step);

/// Whether one of those is running. A lazy result that is cheap once may be costly in every
/// iteration.
bool is_in_loop();

/// Materialises a value that may outlast an iteration, if its graph would retain larger arrays.
void detach_from_step(const Value& value);

}  // namespace ndc::interpreter
