#pragma once

#include <functional>
#include <optional>

#include "engine/base/message.h"

namespace ndc::cli {

/// Schedules tasks dynamically on forked processes, which divide the threads and the budget. Unlike
/// threads, they do not queue for the HDF5 library, and a crash costs only one task. `take` gets
/// what each `task` gave, in order, or nothing if it crashed.
void run_in_processes(Index count, const std::function<Message(Index)>& task,
                      const std::function<void(Index, std::optional<Message>)>& take);

}  // namespace ndc::cli
