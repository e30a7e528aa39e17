#pragma once

#include <functional>

namespace ndc::parallel {

/// Runs `work`, which must not throw, on the calling thread and on `count - 1` others, and waits
/// for all. The others stay for the next call, so that each step of a loop need not start its own.
/// Throws, having run nothing, if they cannot be started.
void run_on_threads(int count, const std::function<void()>& work);

/// Which of those threads this is. The calling one is 0.
int thread_number();

}  // namespace ndc::parallel
