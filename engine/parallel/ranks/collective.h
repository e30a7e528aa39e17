#pragma once

#include "engine/parallel/ranks/barrier.h"

// How the scheduler runs work between two barriers. The calls must be collective.

namespace ndc::parallel {

/// Each rank runs `work` locally and then waits for the others. A failure is thrown on all.
void run_until_barrier(const std::function<void(Barrier&)>& work, Barrier::Receiver receiver);

/// The same, but the work may send to a RootInbox, and its warnings go to the root rank. `facts`
/// holds everything that decides which rank does what.
void run_with_inboxes(const std::string& facts, const std::function<void(Barrier&)>& work,
                      Barrier::Receiver receiver = {});

/// Runs `action` once all ranks have come as far as this one has now.
void after_next_barrier(std::function<void()> action);

}  // namespace ndc::parallel
