#pragma once

// Files that should not outlast the process, even if a signal ends it.

namespace ndc {

/// The pointer must stay valid until it is unregistered.
void register_temporary_file(const char* path);
void unregister_temporary_file(const char* path);

/// It may be called from a signal handler, and the process must then end.
void remove_temporary_files();

}  // namespace ndc
