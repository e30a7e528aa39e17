#pragma once

#include <functional>
#include <span>

namespace ndc::parallel {

/// Runs work that never tests for an interrupt, and has no effect but on the `outputs`. Where a
/// signal would not end the process, a child does the work, and is killed if one comes.
void run_cancellably(std::span<const std::span<std::byte>> outputs,
                     const std::function<void()>& work);

}  // namespace ndc::parallel
