#pragma once

// Files that should not outlast the process, even if a signal ends it.

namespace ndc {

/// The text must stay where it is until it is forgotten.
void note_leftover(const char* path);
void forget_leftover(const char* path);

/// It may be called from a signal handler, and the process must then end.
void remove_leftovers();

}  // namespace ndc
