#pragma once

#include "engine/parallel/ranks/round.h"

// What job.cpp offers to the rest of this folder. The ranks must be in step.

namespace ndc {

/// Each rank does the work alone, and waits for the others. A failure is thrown on all.
void work_in_round(const std::function<void(Round&)>& work, Round::Intake intake);

/// The first rank runs `chore` once all ranks have come as far as it has now.
void when_all_are_here(std::function<void()> chore);

}  // namespace ndc
