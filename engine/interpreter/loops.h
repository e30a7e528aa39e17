#pragma once

#include <functional>

#include "engine/interpreter/scope.h"

namespace ndc {

/// Runs `step` with `target` bound to each item of `iterable`, until it gives false.
void loop_over(const Syntax& target, const Syntax& iterable, Scope& scope,
               const std::function<bool()>& step);

/// Runs `step` until it gives false.
void loop_until_false(const std::function<bool()>& step);

/// Whether one of those is running. What is cheap to leave lazy once may not be a million times.
bool is_in_loop();

/// For a value that may outlast a step of a loop. It must not keep the step's arrays alive.
void release_step(const Value& value);

}  // namespace ndc
